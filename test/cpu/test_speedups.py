"""The rewrites that exist only for speed apply where they should, and change no result."""

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.passes.interleave_work_items import TOGETHER
from esimd_lower._cpu.pipeline import BY_NAME
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Module, parts

KERNELS = b"""
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)

define spir_kernel void @iterate(ptr addrspace(1) %data, i32 %steps) "VCFunction" {
start:
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %row = getelementptr <8 x i32>, ptr addrspace(1) %data, i64 %id
  %first = load <8 x i32>, ptr addrspace(1) %row, align 4
  br label %loop
loop:
  %step = phi i32 [ 0, %start ], [ %next, %loop ]
  %value = phi <8 x i32> [ %first, %start ], [ %sum, %loop ]
  %square = mul <8 x i32> %value, %value
  %sum = add <8 x i32> %square, %first
  %next = add i32 %step, 1
  %again = icmp ult i32 %next, %steps
  br i1 %again, label %loop, label %end
end:
  store <8 x i32> %sum, ptr addrspace(1) %row, align 4
  ret void
}

; The same loop, but each work-item leaves it at its own time.
define spir_kernel void @diverge(ptr addrspace(1) %data, i32 %unused) "VCFunction" {
start:
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %row = getelementptr <8 x i32>, ptr addrspace(1) %data, i64 %id
  %first = load <8 x i32>, ptr addrspace(1) %row, align 4
  br label %loop
loop:
  %step = phi i64 [ 0, %start ], [ %next, %loop ]
  %value = phi <8 x i32> [ %first, %start ], [ %sum, %loop ]
  %square = mul <8 x i32> %value, %value
  %sum = add <8 x i32> %square, %first
  %next = add i64 %step, 1
  %again = icmp ult i64 %step, %id
  br i1 %again, label %loop, label %end
end:
  store <8 x i32> %sum, ptr addrspace(1) %row, align 4
  ret void
}

; The loop's value lives in memory, which each work-item must read back after its own store.
define spir_kernel void @reload(ptr addrspace(1) %data, i32 %steps) "VCFunction" {
start:
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %row = getelementptr <8 x i32>, ptr addrspace(1) %data, i64 %id
  %first = load <8 x i32>, ptr addrspace(1) %row, align 4
  br label %loop
loop:
  %step = phi i32 [ 0, %start ], [ %next, %loop ]
  %value = phi <8 x i32> [ %first, %start ], [ %sum, %loop ]
  store <8 x i32> %value, ptr addrspace(1) %row, align 4
  %lane = getelementptr i32, ptr addrspace(1) %row, i32 %step
  store i32 3, ptr addrspace(1) %lane
  %changed = load <8 x i32>, ptr addrspace(1) %row, align 4
  %sum = mul <8 x i32> %changed, %value
  %next = add i32 %step, 1
  %again = icmp ult i32 %next, %steps
  br i1 %again, label %loop, label %end
end:
  store <8 x i32> %sum, ptr addrspace(1) %row, align 4
  ret void
}

define spir_kernel void @any_dimension(ptr addrspace(1) %data, i32 %dimension) "VCFunction" {
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %group = call spir_func i64 @_Z26__spirv_BuiltInWorkgroupIdi(i32 %dimension)
  %place = getelementptr i64, ptr addrspace(1) %data, i64 %id
  store i64 %group, ptr addrspace(1) %place
  ret void
}

define spir_kernel void @count(ptr addrspace(1) %data, i32 %step) "VCFunction" {
  atomicrmw add ptr addrspace(1) %data, i32 %step seq_cst
  ret void
}
"""
IDS = ("GlobalInvocationId", "LocalInvocationId", "WorkgroupId", "WorkgroupSize", "NumWorkgroups")


def builtin(name):
    return f"@_Z{len(name) + 15}__spirv_BuiltIn{name}i"


def ids_kernel(name, extra=""):
    """Each work-item of a 2D range writes its five ids of both dimensions into a row of its own."""
    lines = [f"%{id}{d} = call spir_func i64 {builtin(id)}(i32 {d})" for d in (0, 1) for id in IDS]
    lines += ["%line = mul i64 %GlobalInvocationId1, %width", "%row = add i64 %line, %GlobalInvocationId0"]
    for column, value in enumerate(f"%{id}{d}" for d in (0, 1) for id in IDS):
        lines.append(
            f"%at{column} = getelementptr [10 x i64], ptr addrspace(1) %data, i64 %row, i64 {column}"
        )
        lines.append(f"store i64 {value}, ptr addrspace(1) %at{column}")
    head = f'define spir_kernel void @{name}(ptr addrspace(1) %data, i64 %width) "VCFunction" {{'
    return "\n".join([head, *lines, extra, "ret void", "}\n"]).encode()


KERNELS += b"".join(
    [
        *(
            f"declare spir_func i64 {builtin(name)}(i32) memory(none) nounwind willreturn\n".encode()
            for name in IDS[1:]
        ),
        b"declare void @llvm.genx.barrier()\n",
        ids_kernel("ids"),
        ids_kernel("ids_and_barrier", "call void @llvm.genx.barrier()"),
        ids_kernel("ids_and_slm", "store i64 %row, ptr addrspace(3) inttoptr (i64 8 to ptr addrspace(3))"),
    ]
)


@pytest.fixture(scope="module")
def launch():
    context = cl.Context([cpu_device()])
    queue, program = cl.CommandQueue(context), CpuProgram(context, KERNELS)

    def launch_on(data, kernel, size, group, argument):
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
        program.launch(queue, kernel, size, group, [buffer, argument])
        result = np.empty_like(data)
        cl.enqueue_copy(queue, result, buffer)
        return result

    return launch_on


@pytest.mark.parametrize(
    ("kernel", "products"), [("iterate", 8), ("reload", 8), ("diverge", 0), ("count", 0), ("ids_and_slm", 0)]
)
def test_interleaving_applies_only_where_its_argument_holds(kernel, products):
    translation = Translation(
        parts.extract(Module.parse(KERNELS.decode()).listing, kernel), kernel, Options()
    )
    names = list(BY_NAME)
    for name in names[: names.index("interleave-work-items") + 1]:
        BY_NAME[name](translation)
    together = translation.listing.functions.get(TOGETHER)
    assert (
        sum(item.type == "<8 x i32>" for item in together.having("mul")) == products
        if together
        else not products
    )


@pytest.mark.parametrize(
    ("size", "group"), [(1, None), (16, (8,)), (21, (7,)), (15, (15,)), (17, (17,)), (9, (3,)), (1031, None)]
)
def test_each_interleaved_work_item_runs_once(launch, size, group):
    data = np.random.default_rng(size).integers(0, 2**32, (size + 8, 8), np.uint32)
    expected = data.copy()
    for _ in range(5):
        expected[:size] = expected[:size] ** 2 + data[:size]
    np.testing.assert_array_equal(launch(data, "iterate", (size,), group, np.int32(5)), expected)


def test_work_items_that_part_keep_their_own_branches(launch):
    data = np.random.default_rng(1).integers(0, 2**32, (8, 8), np.uint32)
    expected = data.copy()
    for first in range(8):
        expected[first:] = expected[first:] ** 2 + data[first:]
    np.testing.assert_array_equal(launch(data, "diverge", (8,), (8,), np.int32(0)), expected)


def test_interleaved_work_items_read_their_own_stores(launch):
    data = expected = np.random.default_rng(2).integers(0, 2**32, (10, 8), np.uint32)
    for step in range(5):
        expected = expected * np.where(np.arange(8) == step, np.uint32(3), expected)
    np.testing.assert_array_equal(launch(data, "reload", (10,), (10,), np.int32(5)), expected)


def test_an_id_of_a_variable_dimension_follows_the_merged_groups(launch):
    found = launch(np.zeros(8192, np.int64), "any_dimension", (8192,), (2,), np.int32(0))
    np.testing.assert_array_equal(found, np.arange(8192) // 2)


def test_each_work_item_of_a_merged_group_runs(launch):
    assert launch(np.zeros(1, np.int32), "count", (8192, 6), (2, 3), np.int32(1))[0] == 8192 * 6


@pytest.mark.parametrize("kernel", ["ids", "ids_and_barrier", "ids_and_slm"])
@pytest.mark.parametrize(
    ("size", "group"),
    [
        ((4096, 1), (1, 1)),
        ((3003, 2), (1, 1)),
        ((1009, 4), (1, 2)),
        ((8192, 6), (4, 3)),
        ((6144, 2), (3, 1)),
        ((64, 2), (2, 1)),
    ],
    ids=str,
)
def test_merged_groups_keep_the_programs_ids(launch, kernel, size, group):
    found = launch(np.zeros((size[1], size[0], 2, 5), np.int64), kernel, size, group, np.int64(size[0]))
    for dimension, place in enumerate(reversed(np.indices(found.shape[:2]))):
        side = group[dimension]
        expected = np.broadcast_arrays(place, place % side, place // side, side, size[dimension] // side)
        np.testing.assert_array_equal(found[:, :, dimension], np.stack(expected, axis=-1))
