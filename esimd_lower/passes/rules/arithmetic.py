"""Rules for math, bit operations and the systolic array."""

from esimd_lower._genx.intrinsics import signed_variants
from esimd_lower._ir import Value, types
from esimd_lower.passes.rules.rule import Call, Choice, Rule, by_result, same_name


def _is_unsigned(call: Call) -> bool:
    return call.template("Source").startswith("unsigned")


def _convert_to_result(call: Call) -> None:
    """GenX saturates within one type, while the header also allows a source of another."""
    source, result = call.arguments["a"], types.element(call.result_type)
    call.expect("the result", call.result_type, types.is_float(result), "a float")
    if types.is_float(source.type):
        call.arguments["a"] = call.emit.resize_float(source, types.element_bits(result))
    else:
        opcode = "uitofp" if _is_unsigned(call) else "sitofp"
        call.arguments["a"] = call.emit.cast(opcode, source, result)


def _fused_multiply_add(call: Call) -> Value:
    """`llvm.fma`."""
    return call.emit.intrinsic("fma", *call.arguments.values())


def _signed_shift(name: str) -> Rule:
    """The headers call `sushl` for a signed source and `ssshl` for an unsigned one, so ask the type."""
    signed, unsigned = (prefix + name[2:].replace("_", ".") for prefix in ("ss", "su"))
    choice = Choice((signed, unsigned), lambda call: unsigned if _is_unsigned(call) else signed)
    return Rule(name, choice, "Result Source", "a b")


_DPAS = "b_precision a_precision depth repeat T C B A N NB NA result_signed c_signed"

RULES = (
    Rule("abs", by_result("abs"), args="a"),
    Rule("sat", "sat", "Result Source", "a", check=_convert_to_result),
    *same_name("rndd rndu rnde rndz frc lzd bfrev cbit fbl sfbh ufbh", "a"),
    *same_name("inv log exp sqrt rsqrt sin cos ieee_sqrt", "a"),
    *same_name(f"fptoui_sat fptosi_sat {signed_variants('trunc_sat')} bf_cvt tf32_cvt", "a"),
    *same_name("fmax umax smax fmin umin smin pow rol ror umulh smulh dp4 srnd ieee_div", "a b"),
    *same_name("uushl usshl uushl_sat usshl_sat", "a b"),
    *(_signed_shift(name) for name in ("sushl", "ssshl", "sushl_sat", "ssshl_sat")),
    *same_name(f"sbfe {signed_variants('dp4a')} {signed_variants('dp4a_sat')}", "a b c"),
    *same_name("bfi", "a b c d"),
    *same_name("bfn", "a b c", template="function"),
    Rule("fmadd", _fused_multiply_add, args="a b c"),
    *same_name("dpas2", "c b a", template=_DPAS),
    *same_name("dpasw", "c b a", template="info"),
    *same_name("dpas_nosrc0 dpasw_nosrc0", "b a", template="info"),
)

SINCE_2026 = (
    *same_name("qf_cvt hf8_cvt", "a"),
    *same_name("biased_rounding_bf8 biased_rounding_hf8", "a b"),
    *same_name("4bit_downconvert", "a b bias", template="conversion packing rounding"),
    *same_name("packed_4bit_upconvert_lut", "table a"),
    *same_name("bdpas", "c b a b_scales a_scales", template="b_precision a_precision depth repeat"),
)
