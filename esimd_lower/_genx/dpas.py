"""The decoder of DPAS, which computes C + A x B: A is M x K, and B is K x N."""

from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call
from esimd_lower._ir import Instruction

STEMS = ("dpas2", "dpas.nosrc0", "dpasw", "dpasw.nosrc0", "bdpas")


class Precision(NamedTuple):
    name: str
    bits: int

    @property
    def is_float(self) -> bool:
        return self.name[0] not in "us"


# The codes of the headers and of vISA. vc-intrinsics' own table has signed and unsigned swapped.
PRECISIONS = {
    3: Precision("u2", 2),
    4: Precision("s2", 2),
    5: Precision("u4", 4),
    6: Precision("s4", 4),
    7: Precision("u8", 8),
    8: Precision("s8", 8),
    9: Precision("bf16", 16),
    10: Precision("fp16", 16),
    11: Precision("bf8", 8),
    12: Precision("tf32", 32),
    14: Precision("hf8", 8),
    15: Precision("e2m1", 4),
}
_MOST_PRODUCTS_PER_STAGE = 8


class Shape(NamedTuple):
    a: Precision
    b: Precision
    rows: int
    """M."""
    inner: int
    """K."""

    @classmethod
    def of(cls, b_code: int, a_code: int, depth: int, rows: int) -> "Shape":
        for code in (a_code, b_code):
            require(code in PRECISIONS, f"precision {code} is unknown")
        a, b = PRECISIONS[a_code], PRECISIONS[b_code]
        do_mix = {a.name, b.name} == {"bf8", "hf8"} or not (a.is_float or b.is_float)
        require(a == b or do_mix, f"{a.name} cannot meet {b.name}")
        require(rows > 0, f"the result cannot have {rows} rows")
        return cls(a, b, rows, depth * min(_MOST_PRODUCTS_PER_STAGE, 32 // max(a.bits, b.bits)))

    @classmethod
    def packed(cls, settings: int) -> "Shape":
        return cls.of(*(settings % 2**32).to_bytes(4, "little"))

    @classmethod
    def of_call(cls, instruction: Instruction) -> "Shape":
        call = Call(instruction)
        if "info" in call.named:
            return cls.packed(call.number("info"))
        return cls.of(*map(call.number, ("b_precision", "a_precision", "depth", "repeat")))

    @property
    def bytes_of_a(self) -> int:
        return self.rows * self.inner * self.a.bits // 8
