"""2D blocks against slices of a NumPy matrix, at places inside, across and outside its edges."""

import numpy as np
import pytest

from semantics import values
from semantics.harness import GUARD, Case, runner_for

ROWS, ROW_BYTES, PITCH, MARGIN = 40, 96, 128, 200
DATA_CODES = {1: 1, 2: 2, 4: 3, 8: 4}


def pad(matrix, axis, length):
    return np.pad(matrix, [(0, length - matrix.shape[axis] if a == axis else 0) for a in range(matrix.ndim)])


def in_registers(block, transform):
    """One block as the hardware leaves it."""
    block = block.T if transform == "transpose" else block
    block = pad(block, 1, 2 ** int(np.ceil(np.log2(block.shape[1]))))
    if transform == "vnni":
        block = block.reshape(-1, 4 // block.itemsize, block.shape[1]).transpose(0, 2, 1)
    return pad(block.ravel(), 0, -(-block.nbytes // 64) * 64 // block.itemsize)


def block_2d(action, dtype, blocks, width, height, transform, by_descriptor):
    size = np.dtype(dtype).itemsize
    columns, unsigned = ROW_BYTES // size, f"u{size}"

    def operands(memory, x, y, enabled, data):
        shape = [f"i8 {blocks}", f"i16 {width}", f"i16 {height}"]
        sizes = [ROW_BYTES - 1, ROWS - 1, PITCH - 1]
        if by_descriptor:
            fields = [memory.origin, memory.origin >> 32, *sizes, x - 4, y + 3]
            descriptor = pad(values.wrapped(fields, "u4"), 0, 16)
            return [enabled, "<2 x i8> zeroinitializer", *shape, descriptor, "i32 4", "i32 -3", data]
        head = [
            enabled[None],
            "i8 0",
            "i8 0",
            f"i8 {DATA_CODES[size]}",
            f"i8 {1 + (transform == 'transpose')}",
        ]
        place = [np.uint64(memory.origin), *np.int32([*sizes, x, y])]
        return [*head, *shape, f"i8 {int(transform == 'vnni')}", *place] + [data] * (action == "store")

    def trial(rng, memory):
        x = int(rng.choice([0, columns - blocks * width, rng.integers(-width - 4, columns + 4)]))
        y = int(rng.choice([1, ROWS - height, rng.integers(-height - 1, ROWS + 2)]))
        enabled = np.bool_(rng.random() < 0.85)
        surface = memory.contents[GUARD:][: ROWS * PITCH].reshape(ROWS, PITCH)[:, :ROW_BYTES].view(unsigned)
        plane = np.pad(surface, MARGIN)
        tile = plane[MARGIN + y :, MARGIN + x :][:height, : blocks * width]
        if action == "store":
            new = values.raw(rng, unsigned, tile.size).reshape(tile.shape)
            tile[:] = new if enabled else tile
            surface[:] = plane[MARGIN:-MARGIN, MARGIN:-MARGIN]
            return operands(memory, x, y, enabled, in_registers(new, "").view(dtype)), None
        loaded = np.concatenate([in_registers(block, transform) for block in np.hsplit(tile, blocks)]).view(
            dtype
        )
        old = values.raw(rng, dtype, loaded.size)
        skipped = old if by_descriptor else np.ma.array(loaded, mask=True)
        expected = None if action == "prefetch" else loaded if enabled else skipped
        return operands(memory, x, y, enabled, old), expected

    stem = (
        f"lsc.{action}.2d.ugm.desc.{transform}".rstrip(".") if by_descriptor else f"lsc.{action}2d.stateless"
    )
    return Case(stem, f"{dtype}-{blocks}x{width}x{height}-{transform}", trial, "address")


SHAPES = [
    ("load", "f4", 1, 16, 8, ""),
    ("load", "u2", 2, 12, 3, ""),
    ("load", "u1", 4, 12, 5, ""),
    ("load", "u8", 1, 3, 1, ""),
    ("load", "u4", 1, 8, 16, "transpose"),
    ("load", "f4", 1, 3, 5, "transpose"),
    ("load", "u8", 1, 2, 8, "transpose"),
    ("load", "f2", 2, 16, 32, "vnni"),
    ("load", "u1", 2, 12, 8, "vnni"),
    ("store", "f4", 1, 16, 8, ""),
    ("store", "u2", 1, 6, 3, ""),
    ("store", "u1", 1, 20, 1, ""),
    ("prefetch", "u2", 2, 16, 8, ""),
]
CASES = [block_2d(*shape, by_descriptor) for shape in SHAPES for by_descriptor in (False, True)]
runner = runner_for(CASES)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_the_model(runner, case):
    runner.check(case)
