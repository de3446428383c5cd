"""Atomics against a model that applies them lane by lane, and under contention between work-groups."""

import itertools

import numpy as np
import pytest

from semantics import harness, lanes, values
from semantics.harness import ARENA, Case, runner_for

pytestmark = pytest.mark.slow

WIDTHS = itertools.cycle([1, 7, 8, 16])


def swap_if_equal(old, expected, new):
    return new if old == expected else old


# Name in the older messages: the LSC opcode, the kind of number, the count of operands, and the model.
OPERATIONS = {
    "inc": (0x08, "u", 0, lambda old: old + 1),
    "dec": (0x09, "u", 0, lambda old: old - 1),
    "load": (0x0A, "u", 0, lambda old: old),
    "xchg": (0x0B, "u", 1, lambda old, x: x),
    "add": (0x0C, "u", 1, np.add),
    "sub": (0x0D, "u", 1, np.subtract),
    "imin": (0x0E, "i", 1, min),
    "imax": (0x0F, "i", 1, max),
    "min": (0x10, "u", 1, min),
    "max": (0x11, "u", 1, max),
    "cmpxchg": (0x12, "u", 2, swap_if_equal),
    "fadd": (0x13, "f", 1, np.add),
    "fsub": (0x14, "f", 1, np.subtract),
    "fmin": (0x15, "f", 1, lambda old, x: old if old < x or np.isnan(x) else x),
    "fmax": (0x16, "f", 1, lambda old, x: old if old > x or np.isnan(x) else x),
    "fcmpwr": (0x17, "f", 2, swap_if_equal),
    "and": (0x18, "u", 1, np.bitwise_and),
    "or": (0x19, "u", 1, np.bitwise_or),
    "xor": (0x1A, "u", 1, np.bitwise_xor),
}


def atomic(name, space, size, is_lsc):
    opcode, kind, arity, model = OPERATIONS[name]
    width, dtype, unsigned = next(WIDTHS), f"{kind}{size}", f"u{size}"
    slot = "u4" if size == 2 else dtype

    def draw(rng, count):
        numbers = values.numbers(rng, dtype, count)
        # Which of two NaNs a sum keeps is not specified.
        return (
            np.where(np.isfinite(numbers), numbers, 1).astype(dtype) if name in ("fadd", "fsub") else numbers
        )

    def setup(rng, memory):
        memory.contents.view(dtype)[:] = draw(rng, ARENA // size)

    def current(memory, offset):
        return values.wrapped([memory.read(offset, size)], dtype)[0]

    def trial(rng, memory):
        offsets = values.offsets(rng, memory, width, size, size)
        offsets = offsets[rng.integers(width, size=width)] if rng.random() < 0.5 else offsets
        mask, sources = values.mask(rng, width), [draw(rng, width) for _ in range(arity)]
        if arity == 2:
            sources[0] = np.where(rng.random(width) < 0.6, [current(memory, o) for o in offsets], sources[0])
        old = values.raw(rng, slot, width)
        expected = old.view(f"u{old.itemsize}").copy()
        for lane in np.flatnonzero(mask):
            if not memory.holds(offsets[lane], size):
                expected[lane] = 0
                continue
            expected[lane] = memory.read(offsets[lane], size)
            new = model(current(memory, offsets[lane]), *(source[lane] for source in sources))
            memory.write(offsets[lane], size, np.array(new, dtype).view(unsigned))
        if size == 2:  # the high half of each dword must be ignored
            sources = [source.view("u2").astype("u4") | 0xABCD0000 for source in sources]
        if is_lsc:
            head = lanes.lsc_operands(memory, mask, opcode, {2: 6, 4: 3, 8: 4}[size], 1, offsets)
            return [*head, *[*sources, old, old][:2], memory.operand, old], expected.view(slot)
        place = [memory.operand] * (space != "address") + [memory.locate(offsets)]
        return [mask, *place, *(sources[::-1] if name == "cmpxchg" else sources), old], expected.view(slot)

    older = f"{'svm' if space == 'address' else 'dword'}.atomic.{name}"
    stem = f"lsc.xatomic.{lanes.LSC_SPACES[space]}" if is_lsc else older
    return Case(stem, f"{name}-{space}-{dtype}x{width}", trial, space, setup)


def cases():
    for number, name in enumerate(OPERATIONS):
        for index, space in enumerate(lanes.LSC_SPACES):
            yield atomic(name, space, (2, 4, 8)[(number + index) % 3], is_lsc=True)
        if name != "load":
            yield atomic(name, ("surface", "slm")[number % 2], 4, is_lsc=False)
        if name not in ("load", "fadd", "fsub"):
            yield atomic(name, "address", 4 if name[0] == "f" else (4, 8)[number % 2], is_lsc=False)


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_the_model(runner, case):
    runner.check(case)


@pytest.mark.parametrize(
    ("dtype", "lane", "one", "opcode", "data_code"),
    [("u4", "i32", "1", 0x0C, 3), ("u2", "i32", "1", 0x0C, 6), ("f4", "float", "1.0", 0x13, 3)],
)
def test_no_update_is_lost_between_groups(dtype, lane, one, opcode, data_code):
    groups, rounds, size = 512, 999, np.dtype(dtype).itemsize
    data = f"<2 x {lane}>"
    callee = f"{data} @llvm.genx.lsc.xatomic.stateless"
    program = harness.Program(f"""
define spir_kernel void @count(ptr addrspace(1) %counters) "VCFunction" {{
entry:
  %pointers = getelementptr i8, ptr addrspace(1) %counters, <2 x i64> <i64 0, i64 {size}>
  %addresses = ptrtoint <2 x ptr addrspace(1)> %pointers to <2 x i64>
  br label %again
again:
  %done = phi i32 [ 0, %entry ], [ %next, %again ]
  call {callee}(<2 x i1> splat (i1 true), i8 {opcode}, i8 0, i8 0, i16 1, i32 0, i8 {data_code}, i8 1, i8 1,
    i8 0, <2 x i64> %addresses, {data} splat ({lane} {one}), {data} undef, i32 0, {data} undef)
  %next = add i32 %done, 1
  %more = icmp ult i32 %next, {rounds}
  br i1 %more, label %again, label %end
end:
  ret void
}}
declare {callee}(<2 x i1>, i8, i8, i8, i16, i32, i8, i8, i8, i8, <2 x i64>, {data}, {data}, i32, {data})""")
    counters = harness.pages(4096)
    program.launch("count", counters, global_size=(groups,))
    total = groups * rounds % 256**size
    assert counters.view(dtype)[:3].tolist() == [total, total, 0]
