"""Rules for block, gather, scatter and atomic messages that predate the load/store cache."""

from esimd_lower._errors import LoweringError
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Value, types
from esimd_lower.passes.rules.rule import UNDEFINED, Call, Choice, Rule, same_name

# The values of ESIMD's `atomic_op`. Its `min` and `max` are the unsigned ones.
ATOMIC_OPERATIONS = {
    **dict(enumerate(("add", "sub", "inc", "dec", "min", "max", "xchg", "cmpxchg", "and", "or", "xor"))),
    **{11: "imin", 12: "imax", 16: "fmax", 17: "fmin", 18: "fcmpwr", 19: "fadd", 20: "fsub"},
}
SOURCES = ("", "a", "a b")


def atomic(family: str, sources: str) -> Choice:
    """The atomic that the template argument `operation` names, among those that take these sources."""
    stems = {number: f"{family}.atomic.{name}" for number, name in ATOMIC_OPERATIONS.items()}
    wanted = set(sources.split())
    stems = {
        n: stem
        for n, stem in stems.items()
        if stem in GENX and GENX[stem].operands.keys() & {"a", "b"} == wanted
    }

    def pick(call: Call) -> str:
        number = call.number("operation")
        if number not in stems:
            name = ATOMIC_OPERATIONS.get(number, f"number {number}")
            raise LoweringError(f"GenX has no {family} atomic '{name}' with {len(wanted)} source operands")
        return stems[number]

    return Choice(tuple(stems.values()), pick)


def _alignment(call: Call) -> int:
    alignment = call.number("alignment")
    if alignment <= 0 or alignment & (alignment - 1) or alignment > 1 << 31:
        raise LoweringError(f"alignment {alignment} is not a power of two")
    return alignment


def _pointers(call: Call) -> Value:
    """The argument `address` (of any memory) or `offset` (into SLM), as one pointer or a vector of them."""
    name, space = ("address", types.GENERIC) if "address" in call.arguments else ("offset", types.LOCAL)
    value = call.arguments[name]
    return call.emit.as_pointer(value, space) if types.is_integer(value.type) else value


def _load_block(call: Call) -> Value:
    """A plain load with the stated alignment."""
    return call.emit.load(call.result_type, _pointers(call), _alignment(call))


def _store_block(call: Call) -> Value:
    """A plain store with the stated alignment."""
    return call.emit.store(call.arguments["values"], _pointers(call), _alignment(call))


def _gather(call: Call) -> Value:
    """`llvm.masked.gather`."""
    return call.emit.gather(_pointers(call), call.mask("mask"), call.arguments["old"], _alignment(call))


def _scatter(call: Call) -> Value:
    """`llvm.masked.scatter`."""
    return call.emit.scatter(_pointers(call), call.mask("mask"), call.arguments["values"], _alignment(call))


NO_OLD_VALUE = {"old": UNDEFINED}
NO_BASE = {"scale": 0, "base": 0, "old": UNDEFINED}

_ALIGNED = "T N alignment"
_MEDIA = "T M N modifier Accessor plane block_width"

# fmt: off
RULES = (
    *same_name("oword_ld oword_ld_unaligned", "surface offset", "T N Surface modified"),
    *same_name("oword_st", "surface offset values"),
    *same_name("gather_masked_scaled2", "surface base offsets mask", "T N Surface log2_size scale"),
    *same_name("scatter_scaled", "mask surface base offsets values", "T N Surface log2_size scale"),
    *same_name("gather4_masked_scaled2", "surface base offsets mask", "T N channels Surface scale"),
    *same_name("scatter4_scaled", "mask surface base offsets values", "T N Surface channels scale"),
    *same_name("media_ld", "surface x y", _MEDIA),
    *same_name("media_st", "surface x y values", _MEDIA),

    Rule("svm_gather", "svm.gather", "T N Blocks log2_blocks", "address mask", NO_OLD_VALUE),
    Rule("svm_scatter", "svm.scatter", "T N Blocks log2_blocks", "address values mask"),
    Rule("svm_gather4_scaled", "svm.gather4.scaled", "T N channels", "address mask", NO_BASE),
    Rule("svm_scatter4_scaled", "svm.scatter4.scaled", "T N channels", "address values mask", NO_BASE),

    *(Rule(f"svm_atomic{count}", atomic("svm", sources), "operation", f"address {sources} mask", NO_OLD_VALUE)
      for count, sources in enumerate(SOURCES)),
    *(Rule(f"dword_atomic{count}", atomic("dword", sources), "operation", f"mask surface offsets {sources}",
           NO_OLD_VALUE)
      for count, sources in enumerate(SOURCES)),

    Rule("svm_block_ld", _load_block, _ALIGNED, "address"),
    Rule("svm_block_st", _store_block, _ALIGNED, "address values"),
    Rule("slm_block_ld", _load_block, _ALIGNED, "offset"),
    Rule("slm_block_st", _store_block, _ALIGNED, "offset values"),
    Rule("gather_ld", _gather, _ALIGNED, "address mask old"),
    Rule("scatter_st", _scatter, _ALIGNED, "values address mask"),
    Rule("slm_gather_ld", _gather, _ALIGNED, "offset mask old"),
    Rule("slm_scatter_st", _scatter, _ALIGNED, "values offset mask"),
)
# fmt: on
