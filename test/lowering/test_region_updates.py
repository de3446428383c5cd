"""`widen-region-updates`, run on the CPU beside the form that it replaces and a NumPy model."""

import functools
from typing import NamedTuple

import numpy as np
import pytest

from esimd_lower import default_passes, lower
from lowering import on_cpu
from lowering.snippets import HEADER, function_text, mangle
from support.backend import compile_spirv

GLOBAL = "ptr addrspace(1)"
OPERATIONS = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply}


class Update(NamedTuple):
    """`v.select<part>(first)` is combined with `source.select<part>(start)`."""

    whole: int
    part: int
    first: int
    source: str
    start: int
    operation: str
    own_is_left: bool = True

    def __str__(self):
        return "update_" + "_".join(map(str, self))


UPDATES = [
    Update(16, 15, 1, "v", 0, "fadd"),
    Update(16, 14, 2, "v", 0, "fsub"),
    Update(16, 15, 0, "v", 1, "fsub", own_is_left=False),
    Update(32, 30, 1, "w", 2, "fmul"),
    Update(64, 60, 4, "v", 0, "fadd"),
]


def kernel_for(update, declarations):
    whole, part, mask = f"<{update.whole} x float>", f"<{update.part} x float>", f"<{update.part} x i16>"
    template = "f", update.whole, update.part, 0, update.part, 1, 0
    read, write = mangle("rdregion", *template), mangle("wrregion", *template)
    declarations |= {
        f"declare spir_func {part} @{read}({whole}, i16)",
        f"declare spir_func {whole} @{write}({whole}, {part}, i16, {mask})",
    }
    return f"""define spir_kernel void @{update}({GLOBAL} %p, {GLOBAL} %q) !sycl_explicit_simd !{{}} {{
  %v = load {whole}, {GLOBAL} %p, align 16
  %w = load {whole}, {GLOBAL} %q, align 16
  %own = call spir_func {part} @{read}({whole} %v, i16 {4 * update.first})
  %other = call spir_func {part} @{read}({whole} %{update.source}, i16 {4 * update.start})
  %part = {update.operation} {part} {"%own, %other" if update.own_is_left else "%other, %own"}
  %new = call spir_func {whole} @{write}({whole} %v, {part} %part, i16 {4 * update.first},
                                         {mask} splat (i16 1))
  store {whole} %new, {GLOBAL} %p, align 16
  ret void
}}
"""


@functools.cache
def form(is_widened):
    declarations = set()
    kernels = "".join(kernel_for(update, declarations) for update in UPDATES)
    passes = [name for name in default_passes() if is_widened or name != "widen-region-updates"]
    lowered = lower(HEADER + kernels + "\n".join(sorted(declarations)), passes=passes)
    return lowered, on_cpu.load(lowered)


@pytest.mark.parametrize("is_widened", [False, True])
@pytest.mark.parametrize("update", UPDATES, ids=str)
def test_the_same_bits_come_out(update, is_widened):
    lowered, program = form(is_widened)
    assert (f"{update.operation} <{update.whole} x" in function_text(lowered.text, str(update))) == is_widened
    v, w = np.random.default_rng(update.part).normal(size=(2, update.whole)).astype(np.float32)
    region = slice(update.first, update.first + update.part)
    source = {"v": v, "w": w}[update.source]
    read = range(update.start, update.start + update.part) if source is v else ()
    for lane in set(range(update.whole)) - {*range(update.whole)[region], *read}:
        v.view(np.uint32)[lane] = 0x7F800001  # any arithmetic would change a signalling NaN
    operands = v[region], source[update.start :][: update.part]
    expected = v.copy()
    expected[region] = OPERATIONS[update.operation](*operands[:: 1 if update.own_is_left else -1])
    assert on_cpu.launch(program, str(update), 1, 1, v, w)[0].tobytes() == expected.tobytes()


@pytest.mark.parametrize("device", ["dg2", "bmg"])
def test_the_gpu_code_is_shorter(device):
    before, after = (compile_spirv(form(is_widened)[0].spirv(), device) for is_widened in (False, True))
    assert [name for name in before if after[name].instructions >= before[name].instructions] == []
