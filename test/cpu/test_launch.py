"""Launching GenX IR from this process, as `esimd_runtime` does."""

import os
import sys

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower import LoweringError
from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._findings.finding import KernelError
from support.building import run

KERNELS = rb"""
target triple = "spir64-unknown-unknown"
@condition = internal addrspace(1) constant [6 x i8] c"n > 0\00"
@file = internal addrspace(1) constant [8 x i8] c"a \22.cpp\00"
declare spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32)
declare spir_func void @__assert_fail(ptr addrspace(1), ptr addrspace(1), i32, ptr)
declare void @llvm.genx.barrier()
declare void @llvm.genx.nbarrier(i8, i8, i8)
declare void @llvm.genx.slm.init(i32)
declare void @llvm.genx.yield()

; Static SLM is reached through constant addresses, and the local accessor must not overlap it.
define spir_kernel void @exchange(ptr addrspace(1) %out, i32 %base, ptr addrspace(3) %local) #0 {
  %id = call spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32 0)
  %narrow = trunc i64 %id to i32
  %mine = getelementptr i32, ptr addrspace(3) %local, i64 %id
  store i32 %base, ptr addrspace(4)
      addrspacecast (ptr addrspace(3) inttoptr (i32 4 to ptr addrspace(3)) to ptr addrspace(4))
  store i32 %narrow, ptr addrspace(3) %mine
  call void @llvm.genx.barrier()
  %other = xor i64 %id, 1
  %theirs = getelementptr i32, ptr addrspace(3) %local, i64 %other
  %left = load i32, ptr addrspace(3) %theirs
  %right = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) null, i32 4)
  %sum = add i32 %left, %right
  %target = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %sum, ptr addrspace(1) %target
  ret void
}
define spir_kernel void @asserts(ptr addrspace(1) %out) #0 {
  call spir_func void @__assert_fail(ptr addrspace(1) @condition, ptr addrspace(1) @file, i32 9, ptr null)
  store i32 1, ptr addrspace(1) %out
  ret void
}
define spir_kernel void @named(i8 %id, i8 %threads) #0 {
  call void @llvm.genx.nbarrier(i8 1, i8 %id, i8 %threads)
  call void @llvm.genx.nbarrier(i8 0, i8 %id, i8 0)
  ret void
}
define spir_kernel void @unknown() #0 {
  call void @llvm.genx.yield()
  ret void
}
define spir_kernel void @variable_slm(i32 %size) #0 {
  call void @llvm.genx.slm.init(i32 %size)
  ret void
}
declare spir_func i32 @_Z15get_image_width14ocl_image2d_ro(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0))
define spir_kernel void @ordinary(ptr addrspace(1) %o, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %i) {
  %width = call spir_func i32 @_Z15get_image_width14ocl_image2d_ro(
      target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %i)
  store i32 %width, ptr addrspace(1) %o
  ret void
}
attributes #0 = { "VCFunction" "VCSLMSize"="8" }
"""


@pytest.fixture(scope="module")
def queue():
    context = cl.Context([cpu_device()])
    yield cl.CommandQueue(context)


@pytest.fixture(scope="module")
def program(queue):
    return CpuProgram(queue.context, KERNELS)


@pytest.fixture
def out(queue):
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4, np.int32))


def read(queue, buffer):
    values = np.empty(4, np.int32)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


def test_buffers_values_and_local_memory(queue, program, out):
    program.launch(queue, "exchange", (4,), (4,), [out, np.int32(100), cl.LocalMemory(16)])
    assert read(queue, out) == [101, 100, 103, 102]


def test_ordinary_kernel_of_a_mixed_image(queue, program, out):
    pixel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    image = cl.create_image(queue.context, cl.mem_flags.READ_ONLY, pixel, shape=(12, 2))
    program.launch(queue, "ordinary", (1,), None, [out, image])
    assert read(queue, out)[0] == 12


def test_failed_assertion_is_raised_and_ends_only_its_work_item(queue, program, out):
    for _ in range(2):  # a launch does not inherit the findings of the last
        with pytest.raises(KernelError, match="`n > 0` failed") as raised:
            program.launch(queue, "asserts", (3,), None, [out])
        assert [(item.location, item.count) for item in raised.value.findings] == [('a ".cpp:9', 3)]
    assert read(queue, out) == [0] * 4


@pytest.mark.parametrize(("barrier", "threads", "kind"), [(1, 3, "deadlock"), (32, 2, "invalid-barrier")])
def test_stuck_named_barrier_is_raised(queue, program, barrier, threads, kind):
    with pytest.raises(KernelError) as raised:
        program.launch(queue, "named", (4,), (2,), [np.uint8(barrier), np.uint8(threads)])
    assert raised.value.findings[0].kind == kind
    program.launch(queue, "named", (4,), (2,), [np.uint8(1), np.uint8(2)])


@pytest.mark.parametrize(
    ("kernel", "arguments", "message"),
    [
        ("unknown", [], "in kernel 'unknown': the CPU cannot run the unknown intrinsic llvm.genx.yield"),
        ("variable_slm", [np.int32(1 << 30)], "1073741824 bytes of SLM are asked for"),
        ("absent", [], "INVALID_KERNEL_NAME"),
        ("named", [np.uint8(1)], "INVALID_KERNEL_ARGS"),
        ("named", [np.uint8(1), np.uint32(1)], "cannot set argument 1"),
        ("exchange", [None, np.int32(0), cl.LocalMemory(1 << 30)], "bytes of SLM are asked for"),
    ],
)
def test_bad_launch(queue, program, kernel, arguments, message):
    with pytest.raises(LoweringError, match=message):
        program.launch(queue, kernel, (1,), None, arguments)


@pytest.mark.parametrize(
    ("size", "group", "reason"),
    [
        ((5,), (2,), "WORK_GROUP_SIZE"),
        ((256, 256), (256, 256), "WORK_GROUP_SIZE"),
        ((1,) * 4, None, "WORK_DIMENSION"),
    ],
)
def test_bad_range(queue, program, size, group, reason):
    with pytest.raises(LoweringError, match=f"OpenCL says INVALID_{reason}"):
        program.launch(queue, "named", size, group, [np.uint8(1), np.uint8(2)])


@pytest.mark.parametrize("image", [b"\x03\x02\x23\x07 cut off", b"BC\xc0\xde cut off", b"int main() {}"])
def test_bad_image(queue, image):
    with pytest.raises(LoweringError):
        CpuProgram(queue.context, image)


def test_runtime_loads_without_a_library_path():
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("LD_", "OCL_"))}
    script = "from esimd_lower._cpu.launch import cpu_device; print(cpu_device().max_compute_units)"
    assert int(run(sys.executable, "-c", script, env=environment).stdout) > 0
