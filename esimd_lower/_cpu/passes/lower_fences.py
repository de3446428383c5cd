from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction
from esimd_lower._ir.names import intrinsic_stem

_SLM_ONLY = 1 << 5  # in the mask of `fence`
_SLM_UNIT, _GROUP_SCOPE = 3, 0  # operands of `lsc.fence`


def lower_fences(translation: Translation) -> None:
    """One thread runs a whole work-group, so a fence within a group has only the compiler to hold back.
    On x86 that is what `acq_rel` comes to."""
    listing = translation.listing
    fences = {name for name in listing.functions if intrinsic_stem(name) in ("fence", "lsc.fence")}
    for _, call in listing.calls(fences):
        call.replace("fence acq_rel" if _is_within_group(call) else "fence seq_cst")


def _is_within_group(call: Instruction) -> bool:
    if len(call.operands) == 1:
        return bool((call.operands[0].integer or 0) & _SLM_ONLY)
    _, unit, _, scope = call.operands
    return unit.integer == _SLM_UNIT or scope.integer == _GROUP_SCOPE
