"""The intrinsics that have no CPU semantics, and why."""

from esimd_lower._ir.names import intrinsic_stem

_RAW_SEND = "a raw send, whose meaning is in a hardware-specific message descriptor"
_IMAGE = "a media block access, which needs an image surface"
_DPASW = "dpasw, which shares an operand between two fused hardware threads"

REFUSED = {
    "raw.send2": _RAW_SEND,
    "raw.sends2": _RAW_SEND,
    "raw.send2.noresult": _RAW_SEND,
    "raw.sends2.noresult": _RAW_SEND,
    "raw.send.noresult": _RAW_SEND,
    "media.ld": _IMAGE,
    "media.st": _IMAGE,
    "dpasw": _DPASW,
    "dpasw.nosrc0": _DPASW,
}


def refusal(callee: str) -> str | None:
    """What a function of this name is, if it is refused."""
    return REFUSED.get(intrinsic_stem(callee))
