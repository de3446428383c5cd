"""Seeded operands, about a third of them edge values."""

import itertools

import numpy as np

from semantics.harness import WINDOW

_WIDTHS = (1, 3, 7, 8, 16, 24, 33, 64)


def widths():
    """Odd and usual vector widths in turn, without end."""
    return itertools.cycle(_WIDTHS)


def raw(rng, dtype, count):
    """Any bit patterns."""
    return rng.integers(0, 256, count * np.dtype(dtype).itemsize, np.uint8).view(dtype)


def integers(rng, dtype, count):
    info = np.iinfo(dtype)
    powers = [
        sign * 2**bits + step for bits in (7, 8, 15, 16, 31, 32) for step in (-1, 0) for sign in (1, -1)
    ]
    edges = [0, 1, -1, info.min, info.max] * 4 + powers
    of_any_length = raw(rng, dtype, count) >> rng.integers(0, info.bits, count).astype(dtype)
    ordinary = np.where(rng.random(count) < 0.5, raw(rng, dtype, count), of_any_length)
    return _sprinkle(rng, ordinary, wrapped(edges, dtype))


def floats(rng, dtype, count):
    info = np.finfo(dtype)
    edges = [0, 0.5, 1, 1.5, 2.5, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, info.tiny / 4]
    edges += [127.5, 128, 255.5, 256, 32768, 65536, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    ordinary = rng.standard_normal(count) * 2.0 ** rng.choice([-8, 0, 0, 3, 8, 14, 31], count)
    return _sprinkle(rng, ordinary.astype(dtype), np.array([*edges, *np.negative(edges)]).astype(dtype))


def numbers(rng, dtype, count):
    return (floats if np.dtype(dtype).kind == "f" else integers)(rng, dtype, count)


def mask(rng, count):
    """Often all on, sometimes all off."""
    return rng.random(count) < rng.choice([0, 0.5, 0.5, 0.9, 1, 1])


def wrapped(numbers, dtype):
    """Python integers, cut to the low bits that `dtype` has."""
    size = np.dtype(dtype).itemsize
    return np.array([int(number) % 256**size for number in numbers], f"u{size}").view(dtype)


def offsets(rng, memory, count, size, alignment=1):
    """Where `count` lanes of `size` bytes go: consecutive, scattered, or around the surface's end."""
    step = -(-size // alignment) * alignment
    end = WINDOW // alignment * alignment
    style = rng.integers(4)
    if style < 2:
        last = end - count * step + alignment * rng.integers(-1, 3) if style else alignment * rng.integers(8)
        return last + step * np.arange(count)
    slots = rng.permutation(max(2 * count, 8))[:count]
    chosen = slots * step if style == 2 else end - (slots - 2) * step
    if memory.space != "address" and style == 3:
        chosen[0] = rng.choice([-step, 2**31, chosen[0]])
    return chosen


def _sprinkle(rng, ordinary, edges):
    return np.where(rng.random(len(ordinary)) < 0.35, rng.choice(edges, len(ordinary)), ordinary)
