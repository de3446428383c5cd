"""What a device lacks is refused at compile time, and the back end agrees."""

import pytest

from esimd_lower import LoweringError, lower
from esimd_lower._genx.devices import DEVICES
from esimd_lower._gpu import ocloc
from lowering.snippets import kernel, mangle, with_line
from support.building import CORPUS


def using(symbol, result, arguments):
    types = ", ".join(argument.rsplit(" ", 1)[0] for argument in arguments)
    call = f"call {result} @{symbol}({', '.join(arguments)}) ; here"
    body = call if result == "void" else f"%r = {call}\nstore {result} %r, ptr addrspace(1) %p"
    return with_line(
        kernel(
            "ptr addrspace(1) %p, <16 x i32> %i, <16 x float> %f, <16 x i16> %m,"
            " <16 x i64> %l, <8 x double> %d",
            body,
            rest=f"declare {result} @{symbol}({types})",
        ),
        12,
    )


INTS, FLOATS = "<16 x i32> %i", "<16 x float> %f"
FEATURES = {
    "LSC": (
        using(mangle("lsc_load_slm", "i", 0, 0, 1, 0, 3, 1, 1, 16), "<16 x i32>", ["<16 x i16> %m", INTS]),
        "dg2 pvc bmg",
    ),
    "atomic float addition": (
        using(mangle("dword_atomic1", 19), "<16 x float>", ["<16 x i16> %m", "i32 0", INTS, FLOATS]),
        "dg2 pvc",
    ),
    "64-bit rotation": (using(mangle("rol", "l"), "<16 x i64>", ["<16 x i64> %l"] * 2), "pvc bmg"),
    "double": (using(mangle("abs", "d"), "<8 x double>", ["<8 x double> %d"]), "pvc bmg"),
    "named barriers": (using(mangle("nbarrier"), "void", ["i8 0", "i8 1", "i8 0"]), "pvc bmg"),
    "tf32": (using(mangle("tf32_cvt", "j", "f", 16), "<16 x i32>", [FLOATS]), "pvc bmg"),
    "stochastic rounding": (using(mangle("srnd", 16), "<16 x half>", [FLOATS, FLOATS]), "pvc bmg"),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.slow
def test_features(feature, device):
    source, having = FEATURES[feature]
    if device in having:
        assert lower(source, device=device).binary(device).startswith(b"\x7fELF")
    else:
        with pytest.raises(LoweringError, match="ocloc"):
            ocloc.build(lower(source).spirv(), device)
        with pytest.raises(
            LoweringError, match=rf"in kernel 'Blur' at blur.cpp:12: .*{feature}.*which {device} lacks"
        ):
            lower(source, device=device)


@pytest.mark.parametrize(
    ("program", "device", "feature"),
    [
        ("gemm_ragged_dpas", "tgllp", "LSC|DPAS"),
        ("block_2d_dpas", "dg2", "2D block"),
        ("named_barriers", "dg2", "named barriers|double"),
    ],
)
@pytest.mark.slow
def test_real_programs(program, device, feature):
    with pytest.raises(LoweringError, match=rf"in kernel .* needs .*({feature})"):
        lower(CORPUS[program].device_ir()).binary(device)


@pytest.mark.parametrize("device", DEVICES)
def test_slm_up_to_the_limit_builds_and_more_is_refused(device):
    limit = DEVICES[device].slm_bytes
    assert lower(using(mangle("slm_init"), "void", [f"i32 {limit}"])).binary(device).startswith(b"\x7fELF")
    too_much = using(mangle("slm_init"), "void", [f"i32 {limit + 1}"])
    problem = f"{limit + 1} bytes of SLM are requested, but {device} has {limit}"
    with pytest.raises(LoweringError, match=f"at blur.cpp:12: {problem}"):
        lower(too_much, device=device)
    with pytest.raises(LoweringError, match=problem):
        lower(lower(too_much).text, device=device)
