"""What a device lacks is refused at compile time, and the back end agrees."""

import functools
import re

import pytest

from esimd_lower import LoweringError, lower
from esimd_lower._genx.devices import DEVICES, device_named
from esimd_lower._gpu import ocloc
from esimd_lower._tools import toolchain
from lowering.snippets import kernel, mangle, with_line
from support.building import CORPUS, ROOT, command, run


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


WIDE = "pvc pvc-vg bmg lnl ptl nvl-p cri"
KINDS = ["tgllp", "dg2", "mtl", "arl-h", *WIDE.split()]
INTS, FLOATS = "<16 x i32> %i", "<16 x float> %f"
FEATURES = {
    "LSC": (
        using(mangle("lsc_load_slm", "i", 0, 0, 1, 0, 3, 1, 1, 16), "<16 x i32>", ["<16 x i16> %m", INTS]),
        "dg2 pvc pvc-vg mtl arl-h bmg lnl ptl nvl-p cri",
    ),
    "atomic float addition": (
        using(mangle("dword_atomic1", 19), "<16 x float>", ["<16 x i16> %m", "i32 0", INTS, FLOATS]),
        "dg2 pvc pvc-vg mtl arl-h",
    ),
    "64-bit rotation": (using(mangle("rol", "l"), "<16 x i64>", ["<16 x i64> %l"] * 2), WIDE),
    "double": (using(mangle("abs", "d"), "<8 x double>", ["<8 x double> %d"]), f"mtl arl-h {WIDE}"),
    "named barriers": (using(mangle("nbarrier"), "void", ["i8 0", "i8 1", "i8 0"]), WIDE),
    "tf32": (using(mangle("tf32_cvt", "j", "f", 16), "<16 x i32>", [FLOATS]), WIDE),
    "stochastic rounding": (using(mangle("srnd", 16), "<16 x half>", [FLOATS, FLOATS]), WIDE),
    "64-bit atomics on SLM": (
        using(
            mangle("lsc_xatomic_slm_1", "l", 12, 0, 0, 1, 0, 4, 1, 1, 16),
            "<16 x i64>",
            ["<16 x i16> %m", INTS, "<16 x i64> %l"],
        ),
        WIDE,
    ),
}


@pytest.mark.parametrize("device", KINDS)
@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.slow
def test_features(feature, device):
    source, having = FEATURES[feature]
    if device in having.split():
        assert lower(source, device=device).binary(device).startswith(b"\x7fELF")
    else:
        with pytest.raises(LoweringError, match="ocloc"):
            ocloc.build(lower(source).spirv(), device)
        with pytest.raises(
            LoweringError, match=rf"in kernel 'Blur' at blur.cpp:12: .*({feature}|LSC).*which {device} lacks"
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


@pytest.mark.slow
@pytest.mark.parametrize("device", KINDS)
def test_slm_up_to_the_limit_builds_and_more_is_refused(device):
    limit = DEVICES[device].slm_bytes
    assert lower(using(mangle("slm_init"), "void", [f"i32 {limit}"])).binary(device).startswith(b"\x7fELF")
    too_much = using(mangle("slm_init"), "void", [f"i32 {limit + 1}"])
    problem = f"{limit + 1} bytes of SLM are requested, but {device} has {limit}"
    with pytest.raises(LoweringError, match=f"at blur.cpp:12: {problem}"):
        lower(too_much, device=device)
    with pytest.raises(LoweringError, match=problem):
        lower(lower(too_much).text, device=device)


def dpas(columns, precision=10, sums="float", other=None):
    lanes, bits = 8 * columns, {4: 2, 6: 4, 8: 8}
    dwords_of_b = lanes * bits[other] // 8 if other else lanes
    types = [f"<{lanes} x {sums}>", f"<{dwords_of_b} x i32>", "<64 x i32>"]
    symbol = mangle("dpas2", other or precision, precision, 8, 8, "f", "f", "i", "i", lanes, lanes, 64, 1, 1)
    return using(symbol, types[0], [f"{type} zeroinitializer" for type in types])


def send(unit, descriptor, log2_lanes=0):
    numbers = [
        "i8 0",
        f"i8 {log2_lanes}",
        "<16 x i16> %m",
        "i8 1",
        "i8 1",
        f"i8 {unit}",
        "i32 0",
        f"i32 {descriptor}",
    ]
    return using(mangle("raw_send2", "i", 16), "<16 x i32>", [*numbers, INTS, INTS])


def long_block():
    numbers = "i8 0", "i8 2", "i8 2", "i16 1", "i32 0", "i8 4", "i8 8", "i8 2", "i8 0"
    arguments = "<1 x i1> zeroinitializer", *numbers, "<1 x i64> zeroinitializer", "i32 0"
    return using("llvm.genx.lsc.load.stateless.v64i64.v1i1.v1i64", "<64 x i64>", arguments)


def barriers(count, plain):
    source = using(mangle("nbarrier_init"), "void", [f"i8 {count}"])
    with_plain = source.replace("ret void", "call void @llvm.genx.barrier()\nret void")
    return with_plain + "declare void @llvm.genx.barrier()" if plain else source


@pytest.mark.parametrize(
    ("source", "device", "problem", "suited"),
    [
        (dpas(16), "a770", "has 16 columns, but that of dg2 has 8", "pvc"),
        (dpas(8), "LNL", "has 8 columns, but that of lnl has 16", "arl-h"),
        (long_block(), "dg2", "has 512 bytes, but a message of dg2 carries 256", "pvc"),
        (dpas(8), "mtl", "needs DPAS, which mtl lacks", "dg2"),
        (dpas(16), "pvc-vg", "needs DPAS", "pvc"),
        (dpas(16, 12), "dg2", "needs tf32", "ptl"),
        (dpas(16, 9, "i16"), "arl-h", "needs 16-bit sums", "bmg"),
        (dpas(16, 8, "i32", other=6), "cri", "integers of two widths", "ptl"),
        (send(0xA, 0x021842FE), "b580", "legacy data ports, which bmg lacks", "pvc"),
        (send(0xC, 0x021842FE), "ptl", "legacy data ports", "dg2"),
        (send(0xF, 0x02108580), "tgllp", "LSC", "mtl"),
        (send(0xF, 0x02100403), "dg2", "2D block", "lnl"),
        (send(0xF, 0x02108580), "cri", "raw sends with 32-bit descriptors, which cri lacks", "ptl"),
        (send(0x3, 0x02000004), "nvl-p", "raw sends", "nvl-u"),
        (send(0xE, 0x08400500, 5), "dg2", "32 lanes, which dg2 lacks", "pvc"),
        (barriers(32, plain=True), "pvc", "32 named barriers and a plain one", None),
        (barriers(33, plain=False), "bmg", "33 named barriers are", None),
    ],
    ids=lambda value: value if value and "\n" not in value else "",
)
def test_what_the_back_end_would_build_wrongly_is_refused(source, device, problem, suited):
    for given in (source, lower(source).text):
        with pytest.raises(LoweringError, match=f"at blur.cpp:12: .*{problem}.*\nnote: ."):
            lower(given, device=device)
    assert lower(source, device=suited).kernels


@pytest.mark.parametrize(("count", "plain"), [(31, True), (32, False)])
def test_barriers_up_to_the_limit(count, plain):
    assert lower(barriers(count, plain), device="pvc").kernels[0].named_barriers == count


@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("A770", "dg2"),
        ("Intel Arc B580", "bmg"),
        ("BMG-G21", "bmg"),
        ("acm_g11", "acm-g11"),
        ("pvc-xt-c0", "pvc"),
        ("pvc-xt-b1", "pvc-xt-b1"),
        ("intel_gpu_lnl_m", "lnl"),
        ("intel_gpu_12_70_4", "mtl"),
        ("20.1.0", "bmg"),
        ("30.1.0", "ptl-u"),
        ("30.3.1", "wcl"),
        ("Arc Pro B60", "bmg"),
    ],
)
def test_names(name, device):
    assert device_named(name).name == device


@pytest.mark.slow
def test_every_name_that_ocloc_or_the_compiler_knows_is_the_same_device_here():
    listed = re.search(r"can be: (tgl,.*?), xe,", run(toolchain.ocloc(), "compile", "--help").stdout)[1]

    @functools.cache
    def version(name):
        return run(toolchain.ocloc(), "ids", name).stdout.split()[-1]

    for name in listed.split(", "):
        device = device_named(name)
        assert version(device.name) == version(name)
        assert device_named(version(name)).target == device.target
        assert version(device_named(version(name)).name) == version(name) or device.ip == version(name)
        assert version(name).split(".")[:2] == device.ip.split(".")[:2]
    definitions = "include/sycl/ext/oneapi/experimental/device_architecture.def"
    targets = re.findall(r"\((intel_gpu_\w+),", (toolchain.dpcpp_root() / definitions).read_text())
    newer = [
        name for name in targets[targets.index("intel_gpu_tgllp") :] if not re.search(r"u_(8|9|11)_", name)
    ]
    assert {device_named(name).target for name in newer} <= set(targets)


@pytest.mark.parametrize("name", ["esimd-lower", "esimd-run"])
def test_the_manuals_table_is_the_one_that_is_printed(name):
    table = run(command(name), "--list-devices").stdout
    assert len(table.splitlines()) == len(DEVICES) + 2
    assert table in (ROOT / "docs/devices.md").read_text()
    assert "--list-devices" in run(command(name), "--device=h100", "x", status=2).stderr


@pytest.mark.slow
def test_each_kernel_gets_the_registers_that_it_asks_for():
    body = "!sycl_explicit_simd !{} {\nstore <16 x i32> splat (i32 1), ptr addrspace(1) %p\nret void\n}\n"
    source = "".join(
        f"define spir_kernel void @{name}(ptr addrspace(1) %p) {mark} {body}"
        for name, mark in (("Plain", ""), ("Roomy", '"sycl-grf-size"="256"'))
    )
    for given in (source, lower(source).spirv()):
        built = ocloc.disassemble(lower(given).binary("pvc"), "pvc")
        counts = {name: item.ze_info["execution_env"]["grf_count"] for name, item in built.items()}
        assert counts == {"Plain": 128, "Roomy": 256}


@pytest.mark.parametrize(
    ("ending", "is_repeated"), [("kill -ABRT $$", True), ("kill -SEGV $$", True), ("exit 1", False)]
)
def test_ocloc_is_tried_again_only_after_a_crash(monkeypatch, tmp_path, ending, is_repeated):
    stand_in = tmp_path / "ocloc"
    stand_in.write_text(f"#!/bin/sh\n[ -e out ] && exit\necho built >out\necho bad input\n{ending}\n")
    stand_in.chmod(0o755)
    monkeypatch.setattr(toolchain, "ocloc", lambda: stand_in)
    if is_repeated:
        assert ocloc.build(b"", "dg2") == b"built\n"
    else:
        with pytest.raises(LoweringError, match=r"ocloc failed.*\n  bad input"):
            ocloc.build(b"", "dg2")
