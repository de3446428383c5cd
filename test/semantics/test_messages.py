"""Block, gather, RGBA and LSC messages against a byte array, inside and past the end of a surface."""

import itertools

import numpy as np
import pytest

from semantics import lanes, values
from semantics.harness import Case, Pointers, one_quick_each, runner_for

WIDTHS = itertools.cycle([1, 7, 8, 16, 32])
BOUNDED = ("surface", "slm")


def read_bytes(memory, offset, size):
    return np.frombuffer(memory.read(offset, size).to_bytes(size, "little"), "u1")


def write_bytes(memory, offset, data):
    memory.write(offset, data.nbytes, int.from_bytes(data.tobytes(), "little"))


def block(stem, space, dtype, size):
    unit = 4 if stem.endswith("unaligned") else 16

    def trial(rng, memory):
        offset = int(values.offsets(rng, memory, 1, size, unit)[0]) % 2**32
        place = [memory.locate(offset)[()]]
        if space != "address":
            place = [memory.operand, np.uint32(offset // 16 if unit == 16 else offset)]
        if ".ld" in stem:
            return ["i32 0"] * (space != "address") + place, read_bytes(memory, offset, size).view(dtype)
        data = values.raw(rng, "u1", size)
        write_bytes(memory, offset, data)
        return [*place, data.view(dtype)], None

    return Case(stem, f"{space}-{dtype}-{size}", trial, space)


def by_lanes(stem, space, size, elements, slot, arrange, *, dtype=None, alignment=1, shift=0, detail=""):
    """`arrange(memory, mask, offsets, data)` gives the operands; `data` is what is stored, or else kept."""
    width, stores = next(WIDTHS), "scatter" in stem or "store" in stem
    dtype = dtype or slot

    def trial(rng, memory):
        offsets = values.offsets(rng, memory, width, size * (max(elements) + 1), alignment) % 2**32
        offsets = offsets - 2**32 * (offsets > 2**31) if space == "address" else offsets
        mask = values.mask(rng, width) | (stem == "gather.scaled2")
        data = values.raw(rng, slot, width * len(elements))
        typed = data.view(dtype)
        operands = arrange(memory, mask, offsets, typed)
        if stores:
            return operands, lanes.scatter(memory, offsets, mask, size, elements, data, shift)
        old = data if any(operand is typed for operand in operands) else None
        return operands, lanes.gather(memory, offsets, mask, size, elements, slot, old, shift).view(dtype)

    return Case(stem, f"{space}-{dtype}x{width}-{size}-{detail}", trial, space)


def scaled(stem, space, setting, size, elements, dtype):
    """The messages through a surface. SLM is named by an index that is only known at run time."""

    def arrange(memory, mask, offsets, data):
        surface = np.int32(254) if space == "slm" else memory.operand
        middle = [f"i32 {setting}", "i16 0", surface, np.uint32(24), memory.locate(offsets - 24)]
        if stem.endswith("2"):
            return middle + [mask] * ("masked" in stem)
        return [mask, *middle, data]

    alignment = 4 if "4" in stem else 1
    return by_lanes(
        stem, space, size, elements, "u4", arrange, dtype=dtype, alignment=alignment, detail=setting
    )


def by_address(stem, dtype, log2_blocks):
    def arrange(memory, mask, offsets, data):
        return [mask, f"i32 {log2_blocks}", memory.locate(offsets), data]

    size, blocks = np.dtype(dtype).itemsize, 2**log2_blocks
    shape = (blocks, [0], "u4") if size < 4 else (size, range(blocks), f"u{size}")
    return by_lanes(stem, "address", *shape, arrange, dtype=dtype, detail=blocks)


def channels_of(setting):
    return [channel for channel in range(4) if setting >> channel & 1]


def rgba_by_address(stem, setting):
    def arrange(memory, mask, offsets, data):
        return [mask, f"i32 {setting}", "i16 0", np.uint64(memory.origin), offsets.astype("u8"), data]

    return by_lanes(stem, "address", 4, channels_of(setting), "u4", arrange, alignment=4, detail=setting)


def by_pointer(stem, space, dtype):
    def arrange(memory, mask, offsets, data):
        pointers = Pointers(memory.locate(offsets), 3 if space == "slm" else 4)
        return [pointers, mask, data] if stem.endswith("gather") else [data, pointers, mask]

    size = np.dtype(dtype).itemsize
    return by_lanes(stem, space, size, [0], f"u{size}", arrange, dtype=dtype)


def lsc_tail(action, memory, data):
    return {"store": [data, memory.operand], "load.merge": [memory.operand, data]}.get(
        action, [memory.operand]
    )


def lsc(action, space, data_code, count, scale=1, displacement=0):
    size, slot, shift = lanes.LSC_DATA[data_code]

    def arrange(memory, mask, offsets, data):
        head = lanes.lsc_operands(memory, mask, 0, data_code, count, offsets, scale, displacement)
        return head + lsc_tail(action, memory, data)

    stem, detail = f"lsc.{action}.{lanes.LSC_SPACES[space]}", f"d{data_code}x{count}"
    return by_lanes(
        stem, space, size, range(count), slot, arrange, alignment=size, shift=shift, detail=detail
    )


def lsc_block(action, space, data_code, count):
    size, slot, _ = lanes.LSC_DATA[data_code]

    def trial(rng, memory):
        offset = int(values.offsets(rng, memory, 1, size * count, size)[0])
        mask, data = values.mask(rng, 1), values.raw(rng, slot, count)
        operands = lanes.lsc_operands(memory, mask, 0, data_code, count, [offset], order=2) + lsc_tail(
            action, memory, data
        )
        offset = offset if space == "address" else offset % 2**32
        if action == "store" and mask[0]:
            write_bytes(memory, offset, data)
        found = read_bytes(memory, offset, size * count).view(slot)
        results = {"load": np.ma.array(found, mask=not mask[0]), "load.merge": found if mask[0] else data}
        return operands, results.get(action)

    return Case(f"lsc.{action}.{lanes.LSC_SPACES[space]}", f"block-d{data_code}x{count}", trial, space)


def cases():
    for (dtype, size), space in itertools.product([("u1", 16), ("f4", 128), ("u8", 64)], BOUNDED):
        yield from (
            block(stem, space, dtype, size) for stem in ("oword.ld", "oword.ld.unaligned", "oword.st")
        )
    for stem in ("svm.block.ld", "svm.block.ld.unaligned", "svm.block.st"):
        yield block(stem, "address", "f2", 32)
    for stem in ("gather.scaled", "gather.scaled2", "gather.masked.scaled2", "scatter.scaled"):
        for log2_size, space in itertools.product(range(3), BOUNDED):
            yield scaled(stem, space, log2_size, 2**log2_size, [0], "f4" if log2_size == 2 else "u4")
    for stem in ("gather4.scaled", "gather4.masked.scaled2", "scatter4.scaled"):
        for setting, space in zip([15, 1, 0b1010, 0b1101], BOUNDED * 2, strict=True):
            yield scaled(stem, space, setting, 4, channels_of(setting), "f4")
    for stem, setting in itertools.product(("svm.gather4.scaled", "svm.scatter4.scaled"), (15, 7, 0b0101)):
        yield rgba_by_address(stem, setting)
    for stem in ("svm.gather", "svm.scatter"):
        for shape in [("u1", 0), ("u1", 2), ("u2", 1), ("f2", 1), ("f4", 0), ("u4", 1), ("f8", 0)]:
            yield by_address(stem, *shape)
    for stem in ("llvm.masked.gather", "llvm.masked.scatter"):
        for space, dtype in itertools.product(("address", "slm"), ("u1", "f4")):
            yield by_pointer(stem, space, dtype)
    for action, space in itertools.product(("load", "load.merge", "store"), lanes.LSC_SPACES):
        for data_code, count in [(1, 1), (2, 1), (3, 1), (3, 3), (4, 2), (5, 1), (6, 1), (7, 1)]:
            yield lsc(action, space, data_code, count)
        yield lsc(action, space, 3, 2, scale=4, displacement=-16)
        yield from (lsc_block(action, space, *shape) for shape in [(3, 3), (3, 64), (4, 8)])
    yield from (lsc_block("prefetch", space, 3, 16) for space in ("surface", "address"))


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", one_quick_each(CASES))
def test_matches_the_model(runner, case):
    runner.check(case)
