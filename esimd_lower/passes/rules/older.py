"""Rules for the front ends of 2020 to 2024. Where a name changed its meaning, the signature tells."""

from collections.abc import Callable

from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._ir import Signature, Value, types
from esimd_lower._ir.names import mangled
from esimd_lower._ir.values import i32, zero
from esimd_lower.passes.rules.lsc import message
from esimd_lower.passes.rules.memory import NO_BASE, NO_OLD_VALUE, SOURCES, atomic
from esimd_lower.passes.rules.rule import Call, Choice, Rule, same_name
from esimd_lower.passes.rules.threads import in_genx_order


def _takes_integer(position: int) -> Callable[[Signature], bool]:
    return lambda signature: signature.parameters[position].startswith("i")


def _surface_index(call: Call) -> Value:
    """The surface index of an accessor."""
    return call.surface_index("accessor")


def _log2_size(call: Call) -> int:
    moved = call.type_of("values") if "values" in call.arguments else call.result_type
    return (types.element_bits(moved) // 8).bit_length() - 1


def _with_carry(call: Call) -> Value:
    """Plain arithmetic, stored as a pair of the carry and the sum or difference."""
    emit, (pair, a, b) = call.emit, call.arguments.values()
    call.expect("'b'", b.type, a.type == b.type and types.is_integer(a.type), "an integer like 'a'")
    result = emit.add(a, b) if call.name == "addc" else emit.sub(a, b)
    carry = emit.compare(result, "<", a) if call.name == "addc" else emit.compare(a, "<", b)
    emit.store(emit.resize(carry, a.bits), pair)
    return emit.store(result, emit.offset(pair, types.allocation_size(a.type)))


def _timestamp(call: Call) -> Value:
    """The clock, in the first two lanes."""
    ticks = call.emit.call(mangled("__spirv_ReadClockKHR", "i"), types.I64, i32(0), attributes=["nounwind"])
    return call.emit.view(call.emit.insert(zero(types.vector(2, types.I64)), ticks, 0), types.I32)


def _slm_block_read(call: Call) -> str:
    """The same signature took a byte offset in 2020, and one in 16-byte units later."""
    return "oword.ld.unaligned" if call.front_end.year <= 2020 else "oword.ld"


_IN_SLM = {**NO_BASE, "surface": SLM_SURFACE, "modified": 0}
_SLM_ELEMENTS = {**_IN_SLM, "log2_size": _log2_size}
_SCALED = "T N Surface log2_size scale"
_RENAMED = {
    "satf": "sat",
    "bfins": "bfi",
    "bfext": "sbfe",
    "sqrt_ieee": "ieee.sqrt",
    "div_ieee": "ieee.div",
    "slm_fence": "fence",
    **{f"reduced_{kind}{end}": kind + end for kind in "fus" for end in ("max", "min")},
    "flat_block_read_unaligned": "svm.block.ld.unaligned",
    "flat_block_write": "svm.block.st",
    "block_write": "oword.st",
    "media_block_load": "media.ld",
    "media_block_store": "media.st",
    "raw_send_load": "raw.send2",
    "raw_sends_load": "raw.sends2",
    "raw_send_store": "raw.send2.noresult",
    "raw_sends_store": "raw.sends2.noresult",
    "svm_block_ld_unaligned": "svm.block.ld.unaligned",
    "dpas": "dpas2",
    "dpasw": "dpasw",
    "dpasw2": "dpasw.nosrc0",
}

# fmt: off
RULES = (
    *(in_genx_order(name, stem) for name, stem in _RENAMED.items()),

    # 2020 to 2022.0
    Rule("get_value", _surface_index, args="accessor"),
    Rule("block_read", "oword.ld.unaligned", args="surface offset", fixed={"modified": 0}),
    Rule("surf_read", "gather.scaled2", "T N Surface log2_size", "_ surface base offsets", {"scale": 0}),
    Rule("surf_write", "scatter.scaled", "T N Surface log2_size", "mask _ surface base offsets values",
         {"scale": 0}),
    Rule("flat_read", "svm.gather", args="address log2_blocks mask", fixed=NO_OLD_VALUE),
    Rule("flat_write", "svm.scatter", args="address values log2_blocks mask"),
    Rule("flat_read4", "svm.gather4.scaled", "T N channels", "address mask", NO_BASE),
    Rule("flat_write4", "svm.scatter4.scaled", "T N channels", "address values mask", NO_BASE),
    Rule("slm_block_read", Choice(("oword.ld", "oword.ld.unaligned"), _slm_block_read),
         args="offset", fixed=_IN_SLM),
    Rule("slm_block_write", "oword.st", args="offset values", fixed=_IN_SLM),
    Rule("slm_read", "gather.scaled", args="offsets mask", fixed=_SLM_ELEMENTS),
    Rule("slm_write", "scatter.scaled", args="offsets values mask", fixed=_SLM_ELEMENTS),
    Rule("slm_read4", "gather4.scaled", "T N channels", "offsets mask", _IN_SLM),
    Rule("slm_write4", "scatter4.scaled", "T N channels", "offsets values mask", _IN_SLM),
    *(Rule(f"flat_atomic{count}", atomic("svm", sources), "operation", f"address {sources} mask",
           NO_OLD_VALUE)
      for count, sources in enumerate(SOURCES)),
    *(Rule(f"slm_atomic{count}", atomic("dword", sources), "operation", f"offsets {sources} mask", _IN_SLM)
      for count, sources in enumerate(SOURCES)),

    # 2022.2
    Rule("get_surface_index", _surface_index, args="accessor"),
    Rule("svm_block_ld", "svm.block.ld", args="address", when=_takes_integer(0)),
    Rule("svm_block_st", "svm.block.st", args="address values", when=_takes_integer(0)),
    Rule("dpas2", "dpas.nosrc0", args="b a info", when=_takes_integer(2)),
    *same_name("gather_scaled2", "surface base offsets", _SCALED),
    Rule("gather_scaled", "gather.scaled", _SCALED, "mask surface base offsets", NO_OLD_VALUE),
    Rule("raw_send_nbarrier_signal", "raw.send.noresult",
         args="modifier extended_descriptor descriptor a mask"),
    message("lsc_load_stateless", ""),

    # 2024
    Rule("addc", _with_carry, args="pair a b"),
    Rule("subb", _with_carry, args="pair a b"),
    Rule("timestamp", _timestamp),
)
# fmt: on
