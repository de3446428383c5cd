"""Rules for register regions, masks, and access to `simd` objects."""

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Value, types
from esimd_lower.passes.rules.rule import Call, Rule, by_result, same_name


def _check_width(call: Call) -> None:
    width, count = call.number("width"), call.number("M")
    if width <= 0 or count % width:
        raise LoweringError(
            f"width {width} does not divide the region's {count} elements",
            note=f"pick a width that divides {count}",
        )


def _pack_mask(call: Call) -> Value:
    """Lane N of the mask becomes bit N of an integer."""
    return call.emit.pack(call.mask("mask"))


def _unpack_mask(call: Call) -> Value:
    """Bit N of an integer becomes lane N of the mask."""
    bits = call.emit.resize(call.arguments["bits"], types.lanes(call.result_type))
    lanes = call.emit.bitcast(bits, types.with_element(call.result_type, types.I1))
    return call.emit.resize(lanes, types.element_bits(call.result_type))


def _load_vector(call: Call) -> Value:
    """A plain load, or `llvm.genx.vload` from a register global."""
    return call.emit.load(call.result_type, call.arguments["pointer"])


def _store_vector(call: Call) -> Value:
    """A plain store, or `llvm.genx.vstore` to a register global."""
    return call.emit.store(call.arguments["values"], call.arguments["pointer"])


_REGION = "T N M vstride width stride parent_width"
_INDIRECT = "T N M parent_width"
_EACH_LANE_ITS_OWN_ROW = {"vstride": 0, "width": 1, "stride": 0}

RULES = (
    Rule("rdregion", by_result("rdregion"), _REGION, "vector offset", check=_check_width),
    Rule("wrregion", by_result("wrregion"), _REGION, "vector values offset mask", check=_check_width),
    Rule("rdindirect", by_result("rdregion"), _INDIRECT, "vector offset", _EACH_LANE_ITS_OWN_ROW),
    Rule("wrindirect", by_result("wrregion"), _INDIRECT, "vector values offset mask", _EACH_LANE_ITS_OWN_ROW),
    *same_name("any all", "mask"),
    Rule("pack_mask", _pack_mask, args="mask"),
    Rule("unpack_mask", _unpack_mask, args="bits"),
    Rule("vload", _load_vector, args="pointer"),
    Rule("vstore", _store_vector, args="pointer values"),
)
