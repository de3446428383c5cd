"""From a seed to a kernel and its expected outcome."""

import random
from dataclasses import dataclass, replace

from fuzz.drawing import Draw, Palette
from fuzz.elements import BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64
from fuzz.families.atomics import shared_atomic
from fuzz.families.blocks import fill_slm
from fuzz.families.values import assign
from fuzz.reference import Expected, Undefined, expect
from fuzz.tree import Expression, Kernel, Launch, Variable

BATCH = 200
"""The seeds of one batch, which starts at a multiple of this, have the same palette."""
_DEVICES = ("pvc", "dg2", "bmg", "lnl", "ptl")
_INVOKING_PERIOD = 5
"""Only one batch in so many has `invoke_simd`, whose flags change how all its kernels are linked."""


@dataclass(frozen=True)
class Case:
    kernel: Kernel
    expected: Expected


def generate(seed):
    choices = random.Random(seed)
    palette = _palette(seed // BATCH)
    is_invoked = seed // BATCH % _INVOKING_PERIOD == 1 and choices.random() < 0.5
    outline = _invoked(choices, seed, palette) if is_invoked else _outline(choices, seed, palette.device)
    while True:
        try:
            kernel = replace(outline, body=_body(Draw(choices, outline, palette)))
            return Case(kernel, expect(kernel))
        except Undefined:
            continue


def _palette(batch):
    choose = random.Random(f"batch {batch}").choice
    device = _DEVICES[(batch + batch // _INVOKING_PERIOD) % len(_DEVICES)]  # so `invoke_simd` meets each
    # Every size of integer, of which the two narrow ones have opposite signs.
    integers = [*choose([(U8, I16), (I8, U16)]), choose([U32, U32, I32]), choose([U64, I64])]
    floats = [choose([F16, BF16]), F32, *[F64] * (device != "dg2")]
    short, odd, long = choose([1, 1, 2, 4]), choose([3, 5, 7, 17, 19, 33]), choose([48, 64, 128, 131])
    return Palette(device, integers + floats, [*[short, odd, 8, 16, 16] * 2, 24, 32, long])


def _outline(choices, seed, device):
    launch = _launch(choices)
    anonymous = launch.items > 1 and choices.random() < (0.3 if launch.items > 256 else 0.05)
    has_slm = launch.kind == "nd_range" and not anonymous and launch.items <= 256 and choices.random() < 0.6
    return Kernel(
        seed,
        device,
        launch,
        anonymous,
        slm=choices.choice(["slm_init", "local_accessor"]) if has_slm else None,
        slab_bytes=128 if launch.items > 256 else choices.choice([256, 256, 512, 1024]),
        body=(),
    )


def _invoked(choices, seed, palette):
    element = choices.choice([element for element in palette.elements if element not in (F16, BF16)])
    lanes = choices.choice([8, 16] if palette.device == "dg2" else [16, 32])

    def compute(item):
        start = item.local_number * 16
        return [item.memories["usm"].read(start + n * element.size, element.size) for n in range(lanes)]

    launch = Launch("nd_range", (choices.choice([1, 2, 3]),), (choices.choice([1, 2, 3, 4]),))
    given = Variable("lanes", Expression(element, lanes, "given", (), compute))
    return Kernel(
        seed, palette.device, launch, anonymous=False, slm=None, slab_bytes=512, body=(), invoked=given
    )


def _launch(choices):
    (kind,) = choices.choices(["single_task", "range", "nd_range", "crowd"], [22, 10, 62, 6])
    if kind == "single_task":
        return Launch(kind)
    dimensions = choices.choice([1, 1, 2, 3])

    def shape(*counts):
        """One of the counts, with its factors dealt out among the dimensions."""
        sizes, count = [1] * dimensions, choices.choice(counts)
        for factor in range(2, count + 1):
            while count % factor == 0:
                sizes[choices.randrange(dimensions)] *= factor
                count //= factor
        return tuple(sizes)

    if kind == "range":
        return Launch(kind, shape(2, 6, 7, 12, 16), shape(1))
    if kind == "crowd":
        groups = shape(1024, 1080, 1536, 2048)
        return Launch("nd_range", groups, shape(1, 1, 2))
    return Launch(kind, shape(1, 2, 3, 4, 6), shape(1, 2, 3, 4, 4, 6, 8))


def _body(draw):
    body = [fill_slm(draw)] if draw.kernel.slm else []
    # Statements on memory are the shortest, and need each other most.
    count = 1 if draw.kernel.anonymous else 2 if draw.is_crowd else 2 + round(3 * draw.access_share)
    body += [draw.statement() for _ in range(count + draw.pick(0, 0, 1, 1, 2))]
    if draw.kernel.anonymous:  # nothing else that it does can be seen
        body += filter(None, (shared_atomic(draw) for _ in range(draw.pick(1, 2))))
    if given := draw.kernel.invoked:
        body.append(assign(given, draw.operation(given.element, given.length)))
    return tuple(body)
