"""Values that live across barriers and blocks come out the same with and without the speed-ups."""

import mmap

import numpy as np
import pytest

from esimd_lower._cpu.options import Options
from esimd_lower._cpu.pipeline import BY_NAME
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Module, parts
from esimd_lower._native.abi import Trait
from semantics import harness

ROUNDS, GROUP, GROUPS = 3, 4, 300
BARRIER = "call void @llvm.genx.barrier()"
SPLIT = "call void @llvm.genx.sbarrier(i8 1)\ncall void @llvm.genx.sbarrier(i8 0)"
DECLARATIONS = """
declare void @llvm.genx.barrier()
declare void @llvm.genx.sbarrier(i8)
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
"""


def exchange(name, lanes, barrier=BARRIER):
    """Each round adds the neighbour's row. Vectors, and a count on the stack, cross both barriers."""
    row = f"<{lanes} x i32>"
    return f"""
define spir_kernel void @{name}(ptr addrspace(1) %data) "VCFunction" {{
start:
  %count = alloca i32
  store volatile i32 0, ptr %count
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %other = xor i64 %id, 3
  %own = getelementptr [{lanes} x i32], ptr addrspace(1) %data, i64 %id
  %theirs = getelementptr [{lanes} x i32], ptr addrspace(1) %data, i64 %other
  %first = load {row}, ptr addrspace(1) %own, align 4
  br label %round
round:
  %sum = phi {row} [ %first, %start ], [ %next, %round ]
  %product = phi {row} [ splat (i32 1), %start ], [ %larger, %round ]
  {barrier}
  %read = load {row}, ptr addrspace(1) %theirs, align 4
  {barrier}
  %larger = mul {row} %product, %read
  %part = add {row} %sum, %larger
  %next = xor {row} %part, %first
  store {row} %next, ptr addrspace(1) %own, align 4
  %done = load i32, ptr %count
  %more = add i32 %done, 1
  store volatile i32 %more, ptr %count
  %again = icmp ult i32 %more, {ROUNDS}
  br i1 %again, label %round, label %end
end:
  ret void
}}"""


LANES = (5, 16, 24, 256, 320)
KERNELS = [DECLARATIONS, *(exchange(f"of{n}", n) for n in LANES), exchange("split", 16, SPLIT)]


@pytest.mark.parametrize(("kernel", "suspends"), [("of16", True), ("split", False)])
def test_only_a_kernel_with_plain_barriers_suspends(kernel, suspends):
    translation = Translation(
        parts.extract(Module.parse("".join(KERNELS)).listing, kernel), kernel, Options()
    )
    names = list(BY_NAME)
    for name in names[: names.index("suspend-at-barriers") + 1]:
        BY_NAME[name](translation)
    assert bool(translation.traits & Trait.SUSPENDS) == suspends


@pytest.mark.parametrize("skipped", [(), ("suspend-at-barriers",), ("pad-odd-vectors",)], ids=str)
@pytest.mark.parametrize("lanes", LANES)
def test_each_work_item_keeps_its_own_values(lanes, skipped):
    data = harness.pages(4 * lanes * GROUP * GROUPS)
    rows = data.view("u4").reshape(-1, lanes)
    rows[:] = first = total = np.random.default_rng(lanes).integers(2**32, size=rows.shape, dtype="u4")
    product = np.ones_like(first)
    for _ in range(ROUNDS):
        product *= total[np.arange(len(rows)) ^ 3]
        total = (total + product) ^ first
    program = harness.Program(*KERNELS, skipped=skipped)
    program.launch(f"of{lanes}", data, global_size=(len(rows),), local_size=(GROUP,))
    np.testing.assert_array_equal(rows, total)


def test_an_address_that_is_taken_before_a_barrier_holds_after_it():
    data = harness.pages(4096)
    harness.Program(f"""{DECLARATIONS}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define spir_kernel void @address(ptr addrspace(1) %data) "VCFunction" {{
  %variable = alloca i32
  %before = ptrtoint ptr %variable to i64
  store volatile i64 %before, ptr addrspace(1) %data
  {BARRIER}
  call void @llvm.lifetime.start.p0(ptr %variable)
  %second = getelementptr i64, ptr addrspace(1) %data, i64 1
  store volatile ptr %variable, ptr addrspace(1) %second
  call void @llvm.lifetime.end.p0(ptr %variable)
  ret void
}}""").launch("address", data)
    assert data.view("u8")[0] == data.view("u8")[1] != 0


@pytest.mark.parametrize(
    ("size", "first"),
    [
        (size, first)
        for size in (1, 2, 4, 8)
        for first in (0, 2**31 - 16, 2**32 - 16, 2**32 - 31 * size, 2**32 - 32 * size)
    ],
    ids=hex,
)
def test_unsigned_offsets_from_one_pointer_reach_four_gibibytes(size, first):
    """They follow each other in 32 bits, but not in memory once they have wrapped."""
    memory = np.frombuffer(mmap.mmap(-1, 2**32 + 4096, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS), "u1")
    offsets, values = (first + size * np.arange(32)) % 2**32, np.arange(1, 33, dtype=f"u{size}")
    memory.view(values.dtype)[offsets // size] = values
    lanes, data = f"<32 x i{8 * size}>", harness.pages(4096)
    data.view("u8")[0], data[64:192] = memory.ctypes.data, offsets.astype("u4").view("u1")
    gather = f"{lanes} @llvm.masked.gather.v32i{8 * size}.v32p4"
    harness.Program(f"""
declare {gather}(<32 x ptr addrspace(4)>, <32 x i1>, {lanes})
define spir_kernel void @gather(ptr addrspace(1) %data) "VCFunction" {{
  %base = load i64, ptr addrspace(1) %data
  %list = getelementptr i8, ptr addrspace(1) %data, i64 64
  %offsets = load <32 x i32>, ptr addrspace(1) %list, align 4
  %wide = zext <32 x i32> %offsets to <32 x i64>
  %one = insertelement <32 x i64> poison, i64 %base, i64 0
  %bases = shufflevector <32 x i64> %one, <32 x i64> poison, <32 x i32> zeroinitializer
  %addresses = add <32 x i64> %bases, %wide
  %pointers = inttoptr <32 x i64> %addresses to <32 x ptr addrspace(4)>
  %found = call {gather}(<32 x ptr addrspace(4)> %pointers, <32 x i1> splat (i1 true), {lanes} poison)
  store {lanes} %found, ptr addrspace(1) %data, align 1
  ret void
}}""").launch("gather", data)
    np.testing.assert_array_equal(data.view(values.dtype)[:32], values)
