"""Instructions that Intel's compilers seldom write, but oneDNN's assembler does."""

import re
import sys
from pathlib import Path

import pytest

from cpu.running import esimd_run

pytestmark = pytest.mark.slow

COUNTING = """
(W) mov (8|M0) r20.0<1>:uw 0x76543210:uv
(W) add (8|M0) r20.8<1>:uw r20.0<1;1,0>:uw 8:uw
(W) mov (16|M0) r10.0<1>:d r20.0<1;1,0>:uw
"""
CASES = {
    "movi takes its register from the first address": (
        """(W) mov (4|M0) a0.0<1>:uw 0x8C04:uv
        (W) add (4|M0) a0.4<1>:uw a0.0<1;1,0>:uw 16:w
        (W) add (1|M0) a0.0<1>:uw a0.0<0;1,0>:uw 640:w
        (W) movi (8|M0) r10.0<1>:ud r[a0.0]<1;1,0>:ud null:ud""",
        [1, 0, 3, 2, 5, 4, 7, 6, *range(8, 16)],
    ),
    "a comparison of dwords takes every other nibble, though it writes no register": (
        """(W) mov (1|M0) f0.0<1>:uw 0:uw
        (W) cmp (4|M0) (eq)f0.0 null<1>:ud r20.0<1;1,0>:w 0x03070100:v
        (W&f0.0) mov (4|M0) r10.0<1>:d 99:w""",
        [99, 99, 2, 99, *range(4, 16)],
    ),
    "a write to the pause counter only delays": ("(W) mov (1|M0) tm0.4<1>:ud 64:uw", list(range(16))),
    "overflow of an unsigned sum": (
        """(W) add (16|M0) (ov)f0.0 r11.0<1>:ud r10.0<1;1,0>:ud 0xFFFFFFFB:ud
        (W&f0.0) mov (16|M0) r10.0<1>:d -1:w""",
        [*range(5), *[-1] * 11],
    ),
    "overflow of a signed sum": (
        """(W) add (16|M0) (ov)f0.0 r11.0<1>:d r10.0<1;1,0>:d 0x7FFFFFFD:d
        (W&f0.0) mov (16|M0) r10.0<1>:d -1:w""",
        [*range(3), *[-1] * 13],
    ),
    "a 2D block has offsets in its extended descriptor": (
        """(W) send.ugm (1|M0) null r1 r10:1 0x0 0x0200D584
        (W) mov (16|M0) r11.0<1>:d 0:w
        (W) mov (1|M0) r11.0<1>:uq r1.0<0;1,0>:uq
        (W) mov (2|M0) r11.2<2>:d 63:w
        (W) mov (1|M0) r11.7<1>:d 15:w
        (W) send.ugm (1|M0) r10 r11 null:0 0x2000 0x02100403""",
        [*range(2, 16), 0, 0],
    ),
    "dp4a extends a factor of one word": (
        """(W) mov (1|M0) r11.0<1>:w -2:w
        (W) mov (16|M0) r12.0<1>:d 0x01010101:d
        (W) dp4a (16|M0) r10.0<1>:d r10.0<1;0>:d r11.0<0;0>:w r12.0<1>:d""",
        [*range(-5, 11)],
    ),
    "lanes beyond the dispatch mask are off": ("mov (32|M0) r10.0<1>:w 0:w", [*[0] * 8, *range(8, 16)]),
    "a kernel may widen the dispatch mask": (
        """(W) mov (1|M0) sr0.2<1>:ud 0x00FFFFFF:ud
        mov (32|M0) r10.0<1>:w 0:w""",
        [*[0] * 12, *range(12, 16)],
    ),
}


def assembled_run(text, **expected):
    script = Path(__file__).with_name("assembling.py")
    return esimd_run("--device=bmg", sys.executable, script, "2", input=COUNTING + text, **expected)


@pytest.mark.parametrize("case", CASES)
def test_result(case):
    text, expected = CASES[case]
    assert list(map(int, assembled_run(text).stdout.split())) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(W) send.smpl (16|M0) r12 r10 null:0 0x0 0x02100000", "'send.smpl' at byte 48.*unit is unknown"),
        ("halt (16|M0) END END\nEND:", "'halt' at byte 48.*it is unknown"),
    ],
)
def test_what_is_unknown_is_refused_by_name(text, words):
    assert re.search(words, assembled_run(text, status=1).stderr)
