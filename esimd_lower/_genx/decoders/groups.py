"""SPIR-V's operations on a group or a sub-group."""

from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import GroupOperation

WORK_GROUP, SUB_GROUP = 2, 3
"""SPIR-V's scopes."""
REDUCE, CLUSTERED = 0, 3
"""Two of its kinds of fold. Between them lie the scans."""
NON_UNIFORM = "__spirv_GroupNonUniform"
SHUFFLE = "__spirv_SubgroupShuffleINTEL"
GATHER, JOIN, STEP = (f"__spirv_Subgroup{name}Lanes" for name in ("Gather", "Join", "Step"))
"""These are ours. The first gives the values of all the sub-group's work-items as one vector. At the second
all of them must meet. At the third, those that come wait for each other, which orders nothing."""

_FOLDS = [
    *(f"{kind}{side}" for kind in "SUF" for side in ("Min", "Max")),
    *(f"{kind}{name}" for kind in ("Bitwise", "Logical") for name in ("And", "Or", "Xor")),
    *(f"{kind}{name}" for kind in "IF" for name in ("Add", "Mul")),
]
_SHUFFLES = ("Broadcast", "Shuffle", "ShuffleXor", "ShuffleDown", "ShuffleUp")


def _decode(constants: int, values: int, combines: bool, call: Call) -> list[GroupOperation]:
    given = tuple(call.operands)
    require(len(given) >= constants + values, f"it cannot take {len(given)} operands")
    partner = next(iter(given[constants + values :]), None)
    return [GroupOperation(given[:constants], given[constants : constants + values], partner, combines)]


def _in_all_forms(names: list[str] | tuple[str, ...], decoder: Decoder) -> dict[str, Decoder]:
    forms = "__spirv_Group{}", "__spirv_Group{}KHR", NON_UNIFORM + "{}"
    return {form.format(name): decoder for name in names for form in forms}


DECODERS: dict[str, Decoder] = {
    **dict.fromkeys((JOIN, STEP), partial(_decode, 0, 0, False)),
    **dict.fromkeys((GATHER, SHUFFLE, "__spirv_SubgroupShuffleXorINTEL"), partial(_decode, 0, 1, False)),
    **{f"__spirv_SubgroupShuffle{way}INTEL": partial(_decode, 0, 2, False) for way in ("Down", "Up")},
    **_in_all_forms(_SHUFFLES, partial(_decode, 1, 1, False)),
    **_in_all_forms(("Any", "All"), partial(_decode, 1, 1, True)),
    **_in_all_forms(_FOLDS, partial(_decode, 2, 1, True)),
    f"{NON_UNIFORM}Ballot": partial(_decode, 1, 1, True),
    f"{NON_UNIFORM}Elect": partial(_decode, 1, 0, False),
}
