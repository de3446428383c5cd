"""Memory that is divided among work-items is not tracked. No race may hide behind that."""

import functools
import itertools
import random
from typing import NamedTuple

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._checks.strides import Stride, Strides
from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Module

pytestmark = pytest.mark.slow

BYTES = 4096


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


# Each turns `IN` into `OUT`.
STEPS = {
    "add": ("OUT = add i64 IN, {0}", lambda x, n: x + n),
    "mul": ("OUT = mul i64 IN, {0}", lambda x, n: x * n),
    "shl": ("OUT = shl i64 IN, {0}", lambda x, n: x << n),
    "and": ("OUT = and i64 IN, {0}", lambda x, n: x & n),
    "or": ("OUT = or i64 IN, {0}", lambda x, n: x | n),
    "lshr": ("OUT = lshr i64 IN, {0}", lambda x, n: x % 2**64 >> n),
    "ashr": ("OUT = ashr i64 IN, {0}", lambda x, n: x >> n),
    "cut": ("OUT.cut = trunc i64 IN to i{0}\nOUT = zext i{0} OUT.cut to i64", lambda x, n: x % 2**n),
}


class Access(NamedTuple):
    steps: list[tuple[str, int]]
    bytes: int = 16
    writes: bool = True
    id: str = "global"
    pointer: str = "a"

    def text(self, name):
        lines, value, type = [], f"%{self.id}", f"<{self.bytes} x i8>"
        for number, (step, operand) in enumerate(self.steps):
            lines.append(
                STEPS[step][0].format(operand).replace("IN", value).replace("OUT", f"%{name}.{number}")
            )
            value = f"%{name}.{number}"
        lines.append(f"%{name} = getelementptr i8, ptr addrspace(1) %{self.pointer}, i64 {value}")
        how = (
            f"store volatile {type} zeroinitializer"
            if self.writes
            else f"%{name}.read = load volatile {type}"
        )
        return "\n".join([*lines, f"{how}, ptr addrspace(1) %{name}, align 1"])

    def touched(self, item, group):
        start = item if self.id == "global" else item // group
        for step, operand in self.steps:
            start = signed(STEPS[step][1](start, operand), 64)
        return set(range(max(start, 0), min(start + self.bytes, BYTES)))


def kernel(accesses):
    body = "\n".join(access.text(f"at{number}") for number, access in enumerate(accesses))
    return f"""target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare spir_func i64 @_Z26__spirv_BuiltInWorkgroupIdi(i32)
define spir_kernel void @kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %zero) "VCFunction" {{
  %global = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %group = call spir_func i64 @_Z26__spirv_BuiltInWorkgroupIdi(i32 0)
  %number = ptrtoint ptr addrspace(1) %a to i64
  %mixed = xor i64 %number, %zero
  %untraced = inttoptr i64 %mixed to ptr addrspace(1)
{body}
  ret void
}}"""


def stride_of(accesses):
    function = Module.parse(kernel(accesses)).listing.functions["kernel"]
    pointer, operations = function.parameters[0].value, function.having("load", "store")
    found = [op for instruction in operations for op in decode_as(MemoryOp, instruction)]
    return Strides(function.definitions()).of(pointer, found)


@functools.cache
def _context():
    return cl.Context([cpu_device()])


def is_race_found(accesses, items=(8,), group=(1,), offset=None, is_aliased=False):
    context = _context()
    a, b = (cl.Buffer(context, cl.mem_flags.READ_WRITE, BYTES) for _ in range(2))
    program = CpuProgram(context, kernel(accesses).encode(), check="races")
    outcome = program.run(
        cl.CommandQueue(context), "kernel", items, group, [a, a if is_aliased else b, np.int64(0)], offset
    )
    return "data-race" in {finding.kind for finding in outcome.findings}


OWN, NEXT = [("shl", 4)], [("shl", 4), ("add", 16)]
WRAPS = [Access([("shl", 30), ("cut", 32)])]
MIXED = [Access(OWN), Access(OWN, id="group", writes=False)]
ALIASED = [Access(OWN), Access(NEXT, writes=False, pointer="b")]


@pytest.mark.parametrize(
    ("accesses", "stride"),
    [
        ([Access(OWN), Access(OWN, writes=False)], Stride(16)),
        ([Access([("mul", 32), ("add", -16)]), Access([("shl", 5)])], Stride(32)),
        ([Access([("shl", 36), ("ashr", 32)])], Stride(16)),
        ([Access([("shl", 4), ("and", 0xFFFFFFF0)])], Stride(16)),
        (MIXED, Stride(16, needs_groups_of_one=True)),
        ([Access([("mul", 15)])], Stride()),
        ([Access(OWN), Access([("shl", 5)])], Stride()),
        ([Access(OWN), Access([*OWN, ("add", 1)])], Stride()),
        ([Access([("shl", 37), ("ashr", 33)])], Stride()),
        ([Access([("shl", 4), ("and", 0xFFFFFFE0)])], Stride()),
        ([Access([("shl", 4), ("and", 0x7FFFFFF0)])], Stride()),
        ([Access([("cut", 16), ("shl", 4)])], Stride()),
    ],
)
def test_stride(accesses, stride):
    assert stride_of(accesses) == stride


@pytest.mark.parametrize(
    ("accesses", "clean", "racy"),
    [
        (WRAPS, {"items": (4,)}, {"items": (5,)}),
        ([Access(OWN)], {"items": (8, 1), "group": (1, 1)}, {"items": (8, 2), "group": (1, 1)}),
        ([Access(OWN)], {"items": (8, 1, 1), "group": (1, 1, 1)}, {"items": (8, 1, 2), "group": (1, 1, 1)}),
        ([Access(OWN, id="group")], {}, {"group": (2,)}),
        (MIXED, {}, {"offset": (1,)}),
        (ALIASED, {}, {"is_aliased": True}),
        ([Access(OWN), Access(NEXT, writes=False, pointer="untraced")], {"items": (1,)}, {}),
    ],
    ids=["wrapping", "rows", "planes", "groups", "offset", "alias", "untraced"],
)
def test_launch_can_make_divided_memory_shared(accesses, clean, racy):
    assert not is_race_found(accesses, **clean)
    assert is_race_found(accesses, **racy)


def _steps(rng):
    scale = rng.choice([3, 4, 4, 5])
    narrowed = [("shl", 32 + scale), (rng.choice(["ashr", "lshr"]), rng.choice([32, 32, 33]))]
    steps = rng.choice([[("shl", scale)], [("mul", rng.choice([15, 16, 24]))], narrowed])
    extra = [
        ("and", -16),
        ("and", -32),
        ("and", 63),
        ("or", 16),
        ("cut", 6),
        ("cut", 32),
        ("lshr", 1),
        ("mul", 2),
    ]
    return steps + rng.sample(extra, rng.choice([0, 0, 1]))


def test_a_race_is_found_if_and_only_if_there_is_one():
    verdicts = []
    for rng in map(random.Random, range(60)):
        steps, group, id = _steps(rng), rng.choice([1, 1, 2]), rng.choice(["global", "global", "group"])
        accesses = [
            Access([*steps, ("add", rng.choice([0, 0, 1, 8, -8]))], rng.choice([4, 8, 16]), writes, id)
            for writes in [True, *rng.sample([True, False], rng.choice([0, 1]))]
        ]
        has_race = any(
            first.writes and first.touched(one, group) & second.touched(other, group)
            for first, second in itertools.product(accesses, repeat=2)
            for one, other in itertools.permutations(range(8), 2)
        )
        assert is_race_found(accesses, group=(group,)) == has_race, accesses
        verdicts.append((has_race, bool(stride_of(accesses).bytes)))
    assert len(set(verdicts)) == 4
