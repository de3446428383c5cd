"""Rules for math, bit operations and the systolic array."""

from esimd_lower._genx.intrinsics import GENX, signed_variants
from esimd_lower._ir import Value, types
from esimd_lower.passes.rules.rule import Call, Choice, Rule, by_result, same_name

_BFLOAT16 = "sycl::_V1::ext::oneapi::bfloat16"
_TFLOAT32 = "sycl::_V1::ext::intel::experimental::esimd::tfloat32"


def _is_unsigned(call: Call) -> bool:
    return call.template("Source").startswith("unsigned")


def _unwrap_source(call: Call) -> None:
    """The headers pass the bits of a bfloat16 or a tfloat32 as integers."""
    source, emit = call.arguments["a"], call.emit
    if types.is_float(source.type):
        return
    if call.template("Source") == _BFLOAT16:
        floats = types.with_element(source.type, types.F32)
        call.arguments["a"] = GENX["bf.cvt"].call(emit, floats, emit.as_float(source))
    elif call.template("Source") == _TFLOAT32:
        call.arguments["a"] = emit.as_float(source)


def _saturate(call: Call, stem: str) -> Value:
    """GenX saturates within one type, while the header also allows a source of another."""
    _unwrap_source(call)
    if not types.is_float(call.result_type) and call.template("Result") in (_BFLOAT16, _TFLOAT32):
        value = call.genx_as(call.type_of("a"), stem)
        if call.template("Result") == _BFLOAT16:
            value = GENX["bf.cvt"].call(call.emit, types.with_element(value.type, types.F16), value)
        return call.emit.as_integer(value)
    source, result = call.arguments["a"], types.element(call.result_type)
    call.expect("the result", call.result_type, types.is_float(result), "a float")
    if types.is_float(source.type):
        call.arguments["a"] = call.emit.resize_float(source, types.element_bits(result))
    else:
        opcode = "uitofp" if _is_unsigned(call) else "sitofp"
        call.arguments["a"] = call.emit.cast(opcode, source, result)
    return call.genx(stem)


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
    Rule("sat", "sat", "Result Source", "a", around=_saturate),
    Rule("fptoui_sat", "fptoui.sat", "Result Source", "a", check=_unwrap_source),
    Rule("fptosi_sat", "fptosi.sat", "Result Source", "a", check=_unwrap_source),
    *same_name("rndd rndu rnde rndz frc lzd bfrev cbit fbl sfbh ufbh", "a"),
    *same_name("inv log exp sqrt rsqrt sin cos ieee_sqrt", "a"),
    *same_name(f"{signed_variants('trunc_sat')} bf_cvt tf32_cvt", "a"),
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
