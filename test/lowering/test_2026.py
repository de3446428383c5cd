"""What DPC++ 2026 adds. The back end is the judge of each call, and of the devices that have it."""

import pytest

from esimd_lower import LoweringError, lower
from esimd_lower._gpu import ocloc
from lowering.snippets import kernel, mangle

HALVES, BYTES, DWORDS, SUMS = "<16 x half>", "<16 x i8>", "<16 x i32>", "<128 x float>"
MATRICES = [SUMS, "<128 x i32>", "<64 x i32>"]
XE3P = "nvl-p cri"


def dpas(code):
    return mangle("dpas2", code, code, 8, 8, "f", "f", "i", "i", 128, 128, 64, 1, 1), SUMS, MATRICES


def scaled(code, blocks):
    return (
        mangle("bdpas", code, code, 8, 8),
        SUMS,
        [*MATRICES, f"<{16 * blocks} x i8>", f"<{8 * blocks} x i8>"],
    )


# The call, what it becomes, the GPU's instruction, and which of DEVICES have it.
DEVICES = ("dg2", "pvc", "bmg", "ptl", "nvl-p", "cri")
CASES = {
    "to bf8": ((mangle("qf_cvt", 16), BYTES, [HALVES]), "qf.cvt.v16i8.v16f16", ":bf8", f"ptl {XE3P}"),
    "from hf8": ((mangle("hf8_cvt", 16), HALVES, [BYTES]), "hf8.cvt.v16f16.v16i8", ":hf8", f"ptl {XE3P}"),
    "srnd to bf8": (
        (mangle("srnd", 16), BYTES, [HALVES, BYTES]),
        "srnd.v16i8.v16f16.v16i8",
        "srnd",
        f"pvc bmg ptl {XE3P}",
    ),
    "srnd with words": (
        (mangle("srnd", 16), HALVES, ["<16 x float>", "<16 x i16>"]),
        "srnd.v16f16.v16f32.v16i16",
        "srnd",
        f"pvc bmg ptl {XE3P}",
    ),
    "biased bf8": (
        (mangle("biased_rounding_bf8", 16), BYTES, [HALVES, BYTES]),
        "biased.rounding.bf8.v16i8.v16f16",
        "srnd",
        f"ptl {XE3P}",
    ),
    "biased hf8": (
        (mangle("biased_rounding_hf8", 16), BYTES, [HALVES, BYTES]),
        "biased.rounding.hf8.v16i8.v16f16",
        "srnd",
        XE3P,
    ),
    "to 4 bits": (
        (mangle("4bit_downconvert", 4, 1, 1, 16), DWORDS, [DWORDS] * 3),
        "i8 4, i8 1, i8 1)",
        "dnscl",
        XE3P,
    ),
    "bf8 dpas": (dpas(11), "i32 11, i32 11", "dpas", XE3P),
    "hf8 dpas": (dpas(14), "i32 14, i32 14", "dpas", XE3P),
    "e2m1 dpas": (dpas(15), "i32 15, i32 15", "dpas", XE3P),
    "scaled halves": (scaled(10, 1), "bdpas.v128f32.v128f32.v128i32.v64i32.v16i8.v8i8", "bdpas", XE3P),
    "scaled e2m1": (scaled(15, 2), "i32 15, i32 15, i32 8, i32 8)", "bdpas", XE3P),
}


def calling(symbol, result, types):
    loads = [f"%a{n} = load volatile {type}, ptr addrspace(1) %p, align 64" for n, type in enumerate(types)]
    arguments = ", ".join(f"{type} %a{n}" for n, type in enumerate(types))
    call = f"%r = call {result} @{symbol}({arguments})\nstore {result} %r, ptr addrspace(1) %p, align 64"
    rest = f"declare {result} @{symbol}({', '.join(types)})"
    return kernel("ptr addrspace(1) %p", "\n".join([*loads, call]), rest=rest)


def assembly(source, device):
    (built,) = ocloc.disassemble(lower(source).binary(device), device).values()
    return built.assembly


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_builds_where_it_exists_and_is_refused_elsewhere(name, device):
    call, lowered, instruction, having = CASES[name]
    assert lowered in lower(calling(*call)).text
    if device in having:
        assert instruction in assembly(calling(*call), device)
    else:
        with pytest.raises(LoweringError, match=f"which {device} lacks"):
            lower(calling(*call), device=device)


@pytest.mark.slow
def test_lookup_of_4_bits():
    region, lookup = mangle("rdregion", "h", 64, 16, 4, 1, 0, 0), mangle("packed_4bit_upconvert_lut", "h", 16)
    body = f"""%table = load {DWORDS}, ptr addrspace(1) %p
        %all = load <64 x i8>, ptr addrspace(1) %q
        %some = call {BYTES} @{region}(<64 x i8> %all, i16 1)
        %r = call {DWORDS} @{lookup}({DWORDS} %table, {BYTES} %some)
        store {DWORDS} %r, ptr addrspace(1) %p"""
    rest = f"declare {BYTES} @{region}(<64 x i8>, i16)\ndeclare {DWORDS} @{lookup}({DWORDS}, {BYTES})"
    assert "shfl.idx4" in assembly(kernel("ptr addrspace(1) %p, ptr addrspace(1) %q", body, rest=rest), "cri")


def storing_id(read):
    body = f"""{read}
        %narrow = trunc i64 %id to i32
        %base = shl i32 %narrow, 4
        %one = insertelement {DWORDS} poison, i32 %base, i64 0
        %all = shufflevector {DWORDS} %one, {DWORDS} poison, {DWORDS} zeroinitializer
        %offsets = add {DWORDS} %all, <{", ".join(f"i32 {4 * lane}" for lane in range(16))}>
        call void @llvm.genx.scatter.scaled.v16i1.v16i32.v16i32(<16 x i1> splat (i1 true), i32 2, i16 0,
            i32 254, i32 0, {DWORDS} %offsets, {DWORDS} splat (i32 7))"""
    rest = f"""declare i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32)
        declare void @llvm.genx.scatter.scaled.v16i1.v16i32.v16i32(<16 x i1>, i32, i16, i32, i32, {DWORDS}, {DWORDS})"""  # noqa: E501
    return kernel("i32 %n", body, rest=rest)


@pytest.mark.parametrize("dimension", ["0", "2", "%n"])
def test_an_id_from_a_call_proves_as_much_as_a_loaded_one(dimension):
    source = storing_id(f"%id = call i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32 {dimension})")
    assert "call void @llvm.genx.lsc.store.slm.v1i1" in lower(source, device="dg2").text
