"""Rules for barriers, fences and raw sends."""

from esimd_lower._genx.intrinsics import GENX
from esimd_lower.passes.rules.rule import Rule, same_name


def in_genx_order(name: str, stem: str) -> Rule:
    """A rule for an intrinsic whose arguments are exactly those of its GenX counterpart."""
    return Rule(name, stem, args=" ".join(GENX[stem].operands))


_PASSED_THROUGH = (
    *("lane_id", "barrier", "sbarrier", "nbarrier", "nbarrier_arrive", "fence"),
    *("raw_send2", "raw_sends2", "raw_send2_noresult", "raw_sends2_noresult"),
)

RULES = (
    *(in_genx_order(name, name.replace("_", ".")) for name in _PASSED_THROUGH),
    in_genx_order("wait", "dummy.mov"),
    *same_name("lsc_fence", "mask", template="memory operation scope"),
)
