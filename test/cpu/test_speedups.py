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
"""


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
    functions = Module.parse(translate(Request((KERNELS,))).bitcode).listing.functions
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
