"""Each rewrite of `widen-messages`, run on the CPU beside the form that it replaces and a NumPy model."""

import functools
from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np
import pytest

from esimd_lower import lower
from lowering import on_cpu
from lowering.snippets import HEADER, function_text, mangle
from support.backend import compile_spirv
from support.building import ROOT, device_ir

pytestmark = pytest.mark.slow

CONVERT = "_Z21__spirv_ConvertPtrToUIPU3AS1fjEjT_"
SLM_BYTES, GLOBAL = 512, "ptr addrspace(1)"


@dataclass(frozen=True)
class Copy:
    """Messages of `counts` elements of `size` bytes, one after the other, at `index * step + start`."""

    space: str
    size: int
    counts: tuple
    step: int
    start: int = 0
    signed: bool = False
    """The index is any 32-bit number; otherwise it is an unsigned 16-bit one."""
    becomes: str = "oword"
    with_lsc: str | None = None

    def __str__(self):
        counts = "_".join(map(str, self.counts))
        name = f"{self.space}_{self.size}x{counts}_step{self.step}_at{self.start}"
        return name.replace("-", "m") + "_signed" * self.signed


COPIES = [
    Copy("surface", 4, (16,), 64, signed=True, with_lsc="lsc"),
    Copy("surface", 4, (16,), 0, with_lsc="lsc"),
    Copy("surface", 4, (32, 8), 16, with_lsc="lsc"),
    Copy("surface", 4, (32, 32, 3), 16, 32, with_lsc="lsc"),
    Copy("surface", 4, (3,), 4, becomes="scatter", with_lsc="lsc"),
    Copy("surface", 4, (16,), 4, -8, becomes="scatter"),
    Copy("surface", 4, (16,), 4, signed=True, becomes="scatter"),
    Copy("surface", 4, (16,), 2, becomes="scatter"),
    Copy("surface", 4, (1, 1, 1, 1), 16, signed=True, with_lsc="lsc"),
    Copy("surface", 2, (32,), 64, signed=True, with_lsc="lsc"),
    Copy("surface", 2, (8, 8, 3), 16, with_lsc="lsc"),
    Copy("surface", 2, (16,), 4, becomes="scatter.scaled.v8i1", with_lsc="lsc"),
    Copy("surface", 1, (32, 32), 16, with_lsc="lsc"),
    Copy("surface", 1, (32, 5), 48, with_lsc="lsc"),
    Copy("surface", 1, (14,), 2, signed=True, becomes="scatter.scaled.v8i1"),
    Copy("surface", 1, (1, 1, 1), 1, signed=True, becomes="scatter"),
    Copy("slm", 4, (16,), 16, with_lsc="lsc"),
    Copy("slm", 4, (8,), 4, becomes="scatter", with_lsc="lsc"),
    Copy("slm", 1, (16, 16), 32, signed=True, with_lsc="lsc"),
    Copy("pointer", 4, (16,), 4, becomes="svm.scatter", with_lsc="store <16 x i32>"),
    Copy("pointer", 8, (8,), 8, becomes="svm.scatter", with_lsc="store <8 x i64>"),
]


def constants(type, numbers):
    return f"<{len(numbers)} x {type}> <{', '.join(f'{type} {number}' for number in numbers)}>"


def messages(copy, declarations):
    """Gather every part, then scatter each with its bits flipped: the header's way of copying."""
    loads, stores, first = [], [], copy.start
    for n, count in enumerate(copy.counts):
        width = 1 << (count - 1).bit_length()
        wide = "i64" if copy.space == "pointer" else "i32"
        lanes, data = f"<{width} x {wide}>", f"<{width} x i{max(32, 8 * copy.size)}>"
        mask = constants("i16", [1] * count + [0] * (width - count))
        loads += [
            f"%one{n} = insertelement {lanes} poison, {wide} %offset, i64 0",
            f"%all{n} = shufflevector {lanes} %one{n}, {lanes} poison, <{width} x i32> zeroinitializer",
            f"%at{n} = add {constants(wide, range(first, first + width * copy.size, copy.size))}, %all{n}",
        ]
        if copy.space == "pointer":
            gather = (mangle("svm_gather", "i", width, copy.size, 0), [f"{lanes} %at{n}", mask])
            scatter = (
                mangle("svm_scatter", "i", width, copy.size, 0),
                [f"{lanes} %at{n}", f"{data} %new{n}", mask],
            )
        else:
            template = ("i", width, "j", copy.size.bit_length() - 1, 0)
            where = ["i32 254" if copy.space == "slm" else "i32 %surface", "i32 0", f"{lanes} %at{n}"]
            gather = (mangle("gather_masked_scaled2", *template), [*where, mask])
            scatter = (mangle("scatter_scaled", *template), [mask, *where, f"{data} %new{n}"])
        for result, (symbol, arguments) in ((data, gather), ("void", scatter)):
            types = (item[: item.index(">") + 1] if item[0] == "<" else "i32" for item in arguments)
            declarations.add(f"declare {result} @{symbol}({', '.join(types)})")
        loads += [f"%old{n} = call {data} @{gather[0]}({', '.join(gather[1])})"]
        stores += [
            f"%new{n} = xor {data} %old{n}, splat ({data.split()[-1][:-1]} -1)",
            f"call void @{scatter[0]}({', '.join(scatter[1])})",
        ]
        first += count * copy.size
    return loads + stores


def kernel_for(copy, declarations):
    index = (
        "%index = add i32 %raw, 0"
        if copy.signed
        else "%short = trunc i32 %raw to i16\n%index = zext i16 %short to i32"
    )
    lines = [
        f"%surface = call i32 @{CONVERT}({GLOBAL} %data)",
        index,
        f"%offset = mul i32 %index, {copy.step}",
    ]
    if copy.space == "pointer":
        lines[0] = f"%base = ptrtoint {GLOBAL} %data to i64"
        lines[2:] = [
            f"%part = mul i32 %index, {copy.step}",
            "%long = zext i32 %part to i64",
            "%offset = add i64 %base, %long",
        ]
    lines += messages(copy, declarations)
    if copy.space == "slm":
        whole = f"<{SLM_BYTES} x i8>"
        lines[0] = (
            f"call void @{mangle('slm_init')}(i32 {SLM_BYTES})\n%in = load {whole}, {GLOBAL} %data, align 4\n"
        )
        lines[0] += f"call void @{mangle('slm_block_st', 'h', SLM_BYTES, 16)}(i32 0, {whole} %in)"
        lines += [
            f"%out = call {whole} @{mangle('slm_block_ld', 'h', SLM_BYTES, 16)}(i32 0)",
            f"store {whole} %out, {GLOBAL} %data, align 4",
        ]
    flags = f"!{{i1 {int(copy.space == 'surface')}, i1 0}}"
    body = "\n".join(lines)
    head = f"define spir_kernel void @{copy}({GLOBAL} %data, i32 %raw) !sycl_explicit_simd !{{}}"
    return f"{head} !kernel_arg_accessor_ptr {flags} {{\n{body}\nret void\n}}\n"


@functools.cache
def form(name):
    declarations = {
        f"declare i32 @{CONVERT}({GLOBAL})",
        f"declare void @{mangle('slm_init')}(i32)",
        f"declare void @{mangle('slm_block_st', 'h', SLM_BYTES, 16)}(i32, <{SLM_BYTES} x i8>)",
        f"declare <{SLM_BYTES} x i8> @{mangle('slm_block_ld', 'h', SLM_BYTES, 16)}(i32)",
    }
    kernels = "".join(kernel_for(copy, declarations) for copy in COPIES)
    options = {"original": {"widen_messages": False}, "widened": {}, "lsc": {"device": "pvc"}}[name]
    lowered = lower(HEADER + kernels + "\n".join(sorted(declarations)), **options)
    return lowered, on_cpu.load(lowered)


@pytest.mark.parametrize("copy", COPIES, ids=str)
def test_the_rewrite_happens_only_where_it_is_proven(copy):
    for name, expected in (("widened", copy.becomes), ("lsc", copy.with_lsc or copy.becomes)):
        code = function_text(form(name)[0].text, str(copy))
        assert expected in code
        assert not expected.startswith("scatter") or ("oword.st" not in code and "lsc.store" not in code)
    assert "oword" not in form("original")[0].text


def test_single_elements_become_one_message():
    assert function_text(form("widened")[0].text, "surface_1x1_1_1_step1_at0_signed").count("scatter") == 1


@pytest.mark.parametrize("name", ["original", "widened", "lsc"])
@pytest.mark.parametrize("copy", COPIES, ids=str)
def test_exactly_the_same_bytes_change(copy, name):
    rng = np.random.default_rng(COPIES.index(copy))
    length = sum(copy.counts) * copy.size
    for _ in range(8):
        size = (
            SLM_BYTES if copy.space == "slm" else int(rng.integers(400, 500))
        )  # also sizes that split an element
        step = copy.step or 1
        last = (size - length) // step
        edges = [] if copy.space == "pointer" else [0, last + 1, (size - 1) // step, *[-1, -2] * copy.signed]
        for index in [int(rng.integers(last + 1)), *edges]:
            before = rng.integers(0, 256, size, np.uint8)
            expected = before.copy()
            for offset in range(0, length, copy.size):
                at = (index * copy.step + copy.start + offset) % 2**32
                expected[at : at + copy.size] ^= 255
            (after,) = on_cpu.launch(form(name)[1], str(copy), 1, 1, before, np.int32(index))
            np.testing.assert_array_equal(after, expected, f"index {index} of {size} bytes")


@functools.cache
def default_copies(**options):
    return lower(
        device_ir(ROOT / "benchmarks/default_copies.cpp", "-fno-sycl-esimd-force-stateless-mem"), **options
    )


@pytest.mark.parametrize("options", [{}, {"device": "pvc"}], ids=str)
def test_the_headers_own_copies_give_the_same_bytes(options):
    original, widened = default_copies(widen_messages=False), default_copies(**options)
    programs = on_cpu.load(original), on_cpu.load(widened)
    rng = np.random.default_rng(3)
    for entry in original.kernels:
        for size in rng.integers(64, 1200, 4):  # the last work-items overhang the end
            source, target = (rng.integers(0, 64, size, np.uint8) for _ in range(2))
            old, new = (
                on_cpu.launch(program, entry.name, 1 + size // 512, 1, source, target)[1]
                for program in programs
            )
            np.testing.assert_array_equal(new, old, entry.readable_name)
            assert (new != target).any()


def test_the_headers_own_copies_get_smaller():
    old, new = (compile_spirv(default_copies(widen_messages=on).spirv(), "dg2") for on in (False, True))
    ratios = [new[name].instructions / old[name].instructions for name in old]
    assert max(ratios) <= 1 and geometric_mean(ratios) <= 0.96
