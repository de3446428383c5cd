"""`split-wide-integers`, run on the CPU at the edges of its bounds, beside Python's integers."""

import functools
import itertools
import operator

import numpy as np
import pytest

from esimd_lower import lower
from esimd_lower._findings.finding import KernelError
from lowering import on_cpu
from lowering.snippets import HEADER, function_text

pytestmark = pytest.mark.slow

GLOBAL = "ptr addrspace(1)"
IDS = "@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>\n"
EDGES = sorted(
    {(2**bits + step) % 2**64 for bits in (0, 15, 16, 29, 30, 31, 32, 33, 63, 64) for step in (-1, 0)}
)
PAIRS = list(itertools.product(EDGES, EDGES))
ELEMENTS = {"i8": 1, "half": 2, "float": 4, "<64 x double>": 512}
RELATIONS = {"ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge}


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def masked(opcode, first, second):
    return f"%x = and i64 %a, {first}\n%y = and i64 %b, {second}\n%i = {opcode} i64 %x, %y"


INDICES = {
    "any": ("%i = freeze i64 %a", lambda a, b: a),
    "unsigned": ("%x = trunc i64 %a to i32\n%i = zext i32 %x to i64", lambda a, b: a % 2**32),
    "signed": ("%x = trunc i64 %a to i32\n%i = sext i32 %x to i64", lambda a, b: signed(a, 32)),
    "ashr_31": ("%i = ashr i64 %a, 31", lambda a, b: signed(a, 64) >> 31),
    "ashr_32": ("%i = ashr i64 %a, 32", lambda a, b: signed(a, 64) >> 32),
    "lshr_31": ("%i = lshr i64 %a, 31", lambda a, b: a >> 31),
    "lshr_33": ("%i = lshr i64 %a, 33", lambda a, b: a >> 33),
    "lshr_34": ("%i = lshr i64 %a, 34", lambda a, b: a >> 34),
    "add": (masked("add", 2**30 - 1, 1), lambda a, b: a % 2**30 + b % 2),
    "xor": (masked("xor", 2**32 - 1, 2**32), lambda a, b: a % 2**32 ^ b & 2**32),
    "mul": (masked("mul", 2**16 - 1, 2**15 - 1), lambda a, b: a % 2**16 * (b % 2**15)),
    "shl": (masked("shl", 2**16 - 1, 15), lambda a, b: a % 2**16 << b % 16),
    "urem": (f"%i = urem i64 %a, {2**30 + 1}", lambda a, b: a % (2**30 + 1)),
}


def kernel_for(name, body):
    """Each work-item replaces its first number by `%result`."""
    return f"""define spir_kernel void @{name}({GLOBAL} %p) !sycl_explicit_simd !{{}} {{
  %id = load i64, {GLOBAL} @__spirv_BuiltInGlobalInvocationId
  %first = getelementptr [2 x i64], {GLOBAL} %p, i64 %id, i64 0
  %second = getelementptr i64, {GLOBAL} %first, i64 1
  %a = load i64, {GLOBAL} %first
  %b = load i64, {GLOBAL} %second
  {body}
  store i64 %result, {GLOBAL} %first
  ret void
}}
"""


def distance(index, element):
    return f"""{index}
  %q = getelementptr {element}, {GLOBAL} %p, i64 %i
  %end = ptrtoint {GLOBAL} %q to i64
  %start = ptrtoint {GLOBAL} %p to i64
  %result = sub i64 %end, %start"""


@functools.cache
def program():
    bodies = {name: f"%c = icmp {name} i64 %a, %b\n%result = zext i1 %c to i64" for name in RELATIONS}
    for (name, (index, _)), (element, size) in itertools.product(INDICES.items(), ELEMENTS.items()):
        bodies[f"{name}_{size}"] = distance(index, element)
    source = HEADER + IDS + "".join(itertools.starmap(kernel_for, bodies.items()))
    lowered = lower(source, device="dg2", passes=["describe-kernels", "split-wide-integers", "record-format"])
    return lowered, on_cpu.load(lowered)


def results(name):
    lowered, loaded = program()
    assert "<2 x i32>" in function_text(lowered.text, name)
    return on_cpu.launch(loaded, name, len(PAIRS), 1, np.array(PAIRS, np.uint64))[0][:, 0].tolist()


@pytest.mark.parametrize("size", ELEMENTS.values())
@pytest.mark.parametrize("name", INDICES)
def test_an_address_is_the_same(name, size):
    assert results(f"{name}_{size}") == [INDICES[name][1](a, b) * size % 2**64 for a, b in PAIRS]


@pytest.mark.parametrize("name", RELATIONS)
def test_a_comparison_is_the_same(name):
    assert results(name) == [RELATIONS[name](a, b) for a, b in PAIRS]


@pytest.mark.parametrize("element", ["i8", "i64"])
def test_the_checks_still_see_an_index_wrap(element):
    body = f"""%x = trunc i64 %a to i32
  %y = mul i32 %x, 24
  %i = zext i32 %y to i64
  %q = getelementptr {element}, {GLOBAL} %p, i64 %i
  %result = load i64, {GLOBAL} %q"""
    lowered = lower(HEADER + IDS + kernel_for("wraps", body), device="dg2")
    assert "<2 x i32>" in lowered.text
    loaded = on_cpu.load(lowered, "memory")
    on_cpu.launch(loaded, "wraps", 1, 1, np.zeros(2, np.uint64))
    with pytest.raises(KernelError, match="wrapped-offset"):
        on_cpu.launch(loaded, "wraps", 1, 1, np.array([2**29, 0], np.uint64))
