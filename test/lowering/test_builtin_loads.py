"""Loads of SPIR-V's builtin variables that take neither the whole variable nor one element."""

import numpy as np
import pytest

from esimd_lower import LoweringError, lower
from esimd_lower.passes import adapt_for_spirv
from lowering.on_cpu import launch, load
from lowering.snippets import kernel

SIZE, SUB_GROUP = "@__spirv_BuiltInGlobalSize", "@__spirv_BuiltInSubgroupSize"
VARIABLES = f"""{SIZE} = external addrspace(1) constant <3 x i64>, align 32
{SUB_GROUP} = external addrspace(1) constant i32, align 4"""
ITEMS = 0x0302
CONTENT = {SIZE: np.array([ITEMS, 1, 1, 0], np.int64).tobytes(), SUB_GROUP: np.int32(1).tobytes()}


def loading(type, offset, variable=SIZE):
    body = f"""
  %at = getelementptr i8, ptr addrspace(1) {variable}, i64 {offset}
  %generic = addrspacecast ptr addrspace(1) %at to ptr addrspace(4)
  %value = load {type}, ptr addrspace(4) %generic, align 1
  store {type} %value, ptr addrspace(1) %out"""
    return lower(kernel("ptr addrspace(1) %out, i64 %n", body, rest=VARIABLES))


PARTS = [
    ("i32", 4, 0, SIZE),
    ("i32", 4, 4, SIZE),
    ("i8", 1, 1, SIZE),
    ("i64", 8, 8, SIZE),
    ("<2 x float>", 8, 16, SIZE),
    ("<2 x i64>", 16, 8, SIZE),
    ("<6 x i32>", 24, 0, SIZE),
    ("<4 x i64>", 32, 0, SIZE),
    ("<2 x i16>", 4, 0, SUB_GROUP),
    ("i8", 1, 1, SUB_GROUP),
]


@pytest.mark.parametrize(("type", "size", "offset", "variable"), [*PARTS, ("i64", 8, 1, SIZE)])
@pytest.mark.slow
def test_any_part_can_be_loaded(type, size, offset, variable):
    lowered = loading(type, offset, variable)
    (out,) = launch(load(lowered), "_ZTS4Blur", ITEMS, 1, np.full(size, 0xFF, np.uint8), np.int64(0))
    assert out.tobytes() == CONTENT[variable][offset : offset + size]
    assert b".text._ZTS4Blur" in lowered.binary("dg2")


@pytest.mark.parametrize(("type", "size", "offset", "variable"), PARTS)
@pytest.mark.slow
def test_such_loads_are_read_from_spirv_as_they_are(monkeypatch, type, size, offset, variable):
    """Intel's lowering can leave them in, and `llvm-spirv` would widen them or fail."""
    monkeypatch.setattr(adapt_for_spirv, "load_builtins_whole", lambda *_: None)
    lowered = loading(type, offset, variable)
    expected = CONTENT[variable][offset : offset + size].ljust(40, b"\xff")
    for module in (lowered, lower(lowered.spirv())):
        (out,) = launch(load(module), "_ZTS4Blur", ITEMS, 1, np.full(40, 0xFF, np.uint8), np.int64(0))
        assert out.tobytes() == expected


@pytest.mark.parametrize(("type", "offset"), [("i64", "%n"), ("i64", 32), ("i32", -4), ("i24", 0)])
def test_other_loads_are_refused(type, offset):
    with pytest.raises(LoweringError, match=rf"in kernel 'Blur'.*GlobalSize as '%value = load {type}"):
        loading(type, offset).binary("dg2")


def test_the_address_must_not_escape():
    body = f"store ptr addrspace(1) {SIZE}, ptr addrspace(1) %out"
    with pytest.raises(LoweringError, match=r"in kernel 'Blur'.*GlobalSize as 'store"):
        lower(kernel("ptr addrspace(1) %out", body, rest=VARIABLES)).spirv()
