"""The rewrites that exist only for speed apply where they should, and change no result."""

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._cpu.pipeline import translate
from esimd_lower._cpu.request import Request
from esimd_lower._ir import Module

KERNELS = b"""
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare <16 x i32> @llvm.genx.svm.gather.v16i32.v16i1.v16i64(<16 x i1>, i32, <16 x i64>, <16 x i32>)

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

define spir_kernel void @gather(ptr addrspace(1) %data, i64 %below) "VCFunction" {
  %offsets = load <16 x i32>, ptr addrspace(1) %data, align 4
  %address = ptrtoint ptr addrspace(1) %data to i64
  %base = sub i64 %address, %below
  %one = insertelement <16 x i64> poison, i64 %base, i64 0
  %bases = shufflevector <16 x i64> %one, <16 x i64> poison, <16 x i32> zeroinitializer
  %wide = zext <16 x i32> %offsets to <16 x i64>
  %addresses = add <16 x i64> %bases, %wide
  %values = call <16 x i32> @llvm.genx.svm.gather.v16i32.v16i1.v16i64(
      <16 x i1> splat (i1 true), i32 0, <16 x i64> %addresses, <16 x i32> undef)
  store <16 x i32> %values, ptr addrspace(1) %data, align 4
  ret void
}

define spir_kernel void @series(ptr addrspace(1) %data, i32 %unused) "VCFunction" {
start:
  %first = load <64 x i32>, ptr addrspace(1) %data, align 4
  br label %loop
loop:
  %step = phi i32 [ 3, %start ], [ %next, %loop ]
  %value = phi <64 x i32> [ %first, %start ], [ %sum, %loop ]
  %one = insertelement <64 x i32> poison, i32 %step, i64 0
  %steps = shufflevector <64 x i32> %one, <64 x i32> poison, <64 x i32> zeroinitializer
  %product = mul <64 x i32> %value, %first
  %sum = add <64 x i32> %product, %steps
  %next = add i32 %step, 2
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %end
end:
  store <64 x i32> %sum, ptr addrspace(1) %data, align 4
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


def test_rewrites_apply():
    description = translate(Request((KERNELS,)))
    listing = Module.parse(description.bitcode).listing
    functions = listing.functions
    merged = {name for name, kernel in description.kernels.items() if kernel.may_merge_groups}
    assert merged == {"iterate", "gather", "series", "ids"}
    unrolled = {
        name
        for name, function in functions.items()
        if any("unroll.full" in node for node in listing.metadata.closure(function.body_text).values())
    }
    assert unrolled == {"series"}
    assert [item.opcode for item in functions["iterate"].instructions()].count("mul") == 1 + 4
    assert "splat (i32 -2147483648)" in functions["gather"].body_text


@pytest.mark.parametrize(("size", "group"), [(1, None), (16, (8,)), (21, (7,)), (9, (3,)), (1031, None)])
def test_each_interleaved_work_item_runs_once(launch, size, group):
    data = np.random.default_rng(size).integers(0, 2**32, (size + 4, 8), np.uint32)
    expected = data.copy()
    for _ in range(5):
        expected[:size] = expected[:size] ** 2 + data[:size]
    np.testing.assert_array_equal(launch(data, "iterate", (size,), group, np.int32(5)), expected)


@pytest.mark.parametrize("below", [0, 2**31 - 96, 2**32 - 128])
def test_gather_offsets_stay_unsigned(launch, below):
    picks = 16 + np.random.default_rng(1).permutation(16)
    data = np.concatenate([below + 4 * picks, np.arange(100, 116)]).astype(np.uint32)
    np.testing.assert_array_equal(launch(data, "gather", (1,), None, np.uint64(below))[:16], data[picks])


@pytest.mark.parametrize("kernel", ["ids", "ids_and_barrier"])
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


def test_an_unrolled_loop_runs_as_often(launch):
    data = expected = np.random.default_rng(3).integers(0, 2**32, 64, np.uint32)
    for step in range(3, 100, 2):
        expected = expected * data + np.uint32(step)
    np.testing.assert_array_equal(launch(data, "series", (1,), None, np.int32(0)), expected)
