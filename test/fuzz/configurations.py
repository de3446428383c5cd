"""The ways in which a kernel is built and run."""

import itertools
import random
from typing import NamedTuple


class Configuration(NamedTuple):
    optimised: bool
    stateful: bool
    ours: bool
    checked: bool
    names_device: bool
    debug: bool = False
    binary: bool = False
    """It runs as machine code. One kernel that does not build would spoil its image, so each has its own."""

    def __str__(self):
        return ",".join(words[value] for words, value in zip(_WORDS, self, strict=True) if words[value])

    @classmethod
    def parse(cls, text):
        given = set(text.split(","))
        configuration = cls(*(on in given for _, on in _WORDS))
        if given != set(str(configuration).split(",")):
            raise ValueError(text)
        return configuration

    @property
    def flags(self):
        """For the compile and the link."""
        memory = ["-fno-sycl-esimd-force-stateless-mem"] * self.stateful
        return ("-O2" if self.optimised else "-O0", "-fp-model=precise", *memory, *["-g"] * self.debug)

    @property
    def splitting(self):
        return ["-fsycl-device-code-split=per_kernel"] * self.binary

    def link_options(self, device):
        return [f"--esimd-device={device}"] * (self.ours and self.names_device)

    def run_options(self, device):
        named = [f"--device={device}"] * (self.names_device or self.binary)
        return ["--check=all"] * self.checked + named + ["--binary"] * self.binary


_WORDS = (
    ("O0", "O2"),
    ("stateless", "stateful"),
    ("intel", "ours"),
    ("", "check"),
    ("", "device"),
    ("", "g"),
    ("", "binary"),
)
_AXES = 5


def complementary_pair(batch):
    """Two that differ on every axis. Any 16 batches in a row, from a multiple of 16, cover the product."""
    pairs = list(itertools.product((False, True), repeat=_AXES - 2))
    random.Random(batch // 16).shuffle(pairs)
    stateful, ours, names_device = pairs[batch // 2 % 8]
    first = (True, stateful, ours, batch % 2 == 1, names_device)
    both = Configuration(*first), Configuration(*(not value for value in first))
    return [one._replace(debug=one.checked and batch % 7 == 3) for one in both]


def drawn(batch):
    """The pair, and its optimised object as machine code. Only our lowering is always right there."""
    pair = complementary_pair(batch)
    return [*pair, pair[0]._replace(ours=True, checked=False, binary=True)]


def full_product(batch):
    every = itertools.starmap(Configuration, itertools.product((False, True), repeat=_AXES))
    # Those with the same flags share an object, so -g goes with the checks in one quarter of them.
    return [
        one._replace(debug=one.checked and 2 * one.optimised + one.stateful == batch % 4) for one in every
    ]
