from esimd_lower._cpu.image import ASSERTION_FAILURES
from esimd_lower._cpu.passes import ids, slm
from esimd_lower._cpu.repairs import INVOKE_SIMD
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import DECODERS
from esimd_lower._ir import Instruction
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import error_at
from esimd_lower._semantics.apply import RULES
from esimd_lower.passes.check_device import check_features

KNOWN = {*RULES, *DECODERS, *ids.STEMS, slm.INIT}
REFUSED = {
    **dict.fromkeys((stem for stem in genx.GENX if stem.startswith("raw.send")), "a raw send"),
    **dict.fromkeys(("media.ld", "media.st"), "a media block access, which needs an image surface"),
    **dict.fromkeys(("dpasw", "dpasw.nosrc0"), "dpasw"),
}


def check_device(translation: Translation) -> None:
    """Refuse a kernel that needs what the stated device lacks."""
    if translation.options.device:
        check_features(translation.module, translation.options.device)


def refusal(instruction: Instruction, what: str) -> LoweringError:
    function, note = instruction.function, None if instruction.debug else "add -g to see the source line"
    return error_at(function.listing, function, instruction, f"the CPU cannot run {what}", note)


def refuse_unknown_calls(translation: Translation) -> None:
    """Refuse a call that no later pass can deal with, while its line is still known."""
    functions = translation.listing.functions
    for _, call in translation.having("call"):
        if call.is_inline_assembly:
            raise refusal(call, "inline assembly")
        name = call.callee
        if INVOKE_SIMD in (name or ""):
            raise refusal(call, "invoke_simd")
        if name in functions and not functions[name].is_definition and name not in ASSERTION_FAILURES:
            raise refusal(call, f"a call of '{readable(name)}', which is defined nowhere")
    for function in translation.functions():
        for call in function.instructions():
            is_llvm = call.stem.startswith("llvm.") and not (call.callee or "").startswith(genx.PREFIX)
            if call.stem and not (is_llvm or call.stem in KNOWN):
                raise refusal(
                    call, REFUSED.get(call.stem) or f"the unknown intrinsic {readable(call.callee or '')}"
                )
