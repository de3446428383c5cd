import re

from esimd_lower._cpu.image import ASSERTION_FAILURES
from esimd_lower._cpu.passes import ids, slm
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import DECODERS
from esimd_lower._ir import Instruction
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import error_at
from esimd_lower._semantics import state
from esimd_lower._semantics.apply import RULES
from esimd_lower._semantics.groups import GROUP_RULES
from esimd_lower.passes.check_device import check_features

KNOWN = {*RULES, *GROUP_RULES, *DECODERS, *ids.STEMS, state.SUB_GROUP_SIZE, slm.INIT}

_NOT_LLVMS = (genx.PREFIX, "llvm.fpbuiltin.", "llvm.intel.")
# These only hold the GPU's scheduler back.
_WITHOUT_EFFECT = re.compile(r"(?:[\s;]|//.*|/\*[\s\S]*?\*/|\b(?:fence_sw|nop|yield)\b)*")


def check_device(translation: Translation) -> None:
    """Refuse a kernel that needs what the stated device lacks."""
    if translation.options.device:
        check_features(translation.module, translation.options.device)


def refusal(instruction: Instruction, what: str, note: str | None = None) -> LoweringError:
    function, note = (
        instruction.function,
        note or (None if instruction.debug else "add -g to see the source line"),
    )
    return error_at(function.listing, function, instruction, f"the CPU cannot run {what}", note)


def refuse_unknown_calls(translation: Translation) -> None:
    """Drop assembly that has no effect. Refuse a call that no later pass knows, while it has its line."""
    functions = translation.listing.functions
    for call in (item for function in translation.functions() for item in function.instructions()):
        name = call.callee or ""
        if call.is_inline_assembly:
            if call.result or not _WITHOUT_EFFECT.fullmatch(call.assembly):
                raise refusal(call, f"inline assembly: {' '.join(call.assembly.split())}")
            call.erase()
        elif call.stem:
            if call.stem not in KNOWN and (name.startswith(_NOT_LLVMS) or not name.startswith("llvm.")):
                raise refusal(
                    call, f"the unknown intrinsic {name if name.startswith('llvm.') else call.stem}"
                )
        elif name in functions and not functions[name].is_definition and name not in ASSERTION_FAILURES:
            raise refusal(call, f"a call of '{readable(name)}', which is defined nowhere")
