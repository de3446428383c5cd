"""SPIR-V's operations on a group or a sub-group."""

from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import GroupOperation

GATHER, SHUFFLE = "__spirv_SubgroupGatherLanes", "__spirv_SubgroupShuffleINTEL"
"""The first is ours: it gives a vector with the value of each work-item of the sub-group."""

_FOLDS = [
    *(f"{kind}{side}" for kind in "SUF" for side in ("Min", "Max")),
    *(f"{kind}{name}" for kind in ("Bitwise", "Logical") for name in ("And", "Or", "Xor")),
    *(f"{kind}{name}" for kind in "IF" for name in ("Add", "Mul")),
]
_SHUFFLES = [
    "Broadcast",
    *(f"NonUniform{name}" for name in ("Broadcast", "Shuffle", "ShuffleXor", "ShuffleDown", "ShuffleUp")),
]


def _decode(constants: int, values: int, combines: bool, call: Call) -> list[GroupOperation]:
    given = tuple(call.operands)
    require(len(given) >= constants + values, f"it cannot take {len(given)} operands")
    partner = next(iter(given[constants + values :]), None)
    return [GroupOperation(given[:constants], given[constants : constants + values], partner, combines)]


DECODERS: dict[str, Decoder] = {
    GATHER: partial(_decode, 0, 1, False),
    **dict.fromkeys((SHUFFLE, "__spirv_SubgroupShuffleXorINTEL"), partial(_decode, 0, 1, False)),
    **{f"__spirv_SubgroupShuffle{way}INTEL": partial(_decode, 0, 2, False) for way in ("Down", "Up")},
    **{f"__spirv_Group{name}": partial(_decode, 1, 1, False) for name in _SHUFFLES},
    **{f"__spirv_Group{name}": partial(_decode, 1, 1, True) for name in ("Any", "All", "NonUniformBallot")},
    **{f"__spirv_Group{name}{end}": partial(_decode, 2, 1, True) for name in _FOLDS for end in ("", "KHR")},
}
