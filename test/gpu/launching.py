"""Runs inside the driver's environment. Prints what becomes of each launch through esimd_runtime."""

import sys

import numpy as np
import pyopencl as cl

import esimd_lower
import esimd_runtime
from esimd_runtime import NdRange

source, *flags = sys.argv[1:]
program = esimd_runtime.build(source, flags, device="gpu")
print(program.device.platform.name)
values = np.zeros(4096, np.float32)
for name, size in (("Scale", 128), ("Scale", 256), ("Roomy", 64), ("Roomy", 128), ("Ordinary", 256)):
    try:
        program[name].launch(NdRange(size, size), values, values.copy())
        print(name, size, "accepted")
    except esimd_runtime.LoweringError as error:
        print(name, size, "INVALID_WORK_GROUP_SIZE" if "WORK_GROUP_SIZE" in error.message else error)

lowered = esimd_lower.lower("""
define spir_kernel void @Fill(ptr addrspace(1) %out) !sycl_explicit_simd !{} !kernel_arg_accessor_ptr !{i1 true} {
  %surface = call i32 @_Z21__spirv_ConvertPtrToUPU3AS1c(ptr addrspace(1) %out)
  call void @llvm.genx.oword.st.v4i32(i32 %surface, i32 0, <4 x i32> splat (i32 7))
  ret void
}
declare i32 @_Z21__spirv_ConvertPtrToUPU3AS1c(ptr addrspace(1))
declare void @llvm.genx.oword.st.v4i32(i32, i32, <4 x i32>)
""").text  # noqa: E501
context = cl.Context([program.device])
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
for descriptor in ("buffer_t", "image2d_t"):
    spirv = esimd_lower.lower(lowered.replace("buffer_t", descriptor)).spirv()
    kernel = cl.Kernel(cl.Program(context, spirv).build(["-vc-codegen"]), "Fill")
    try:
        kernel.set_arg(0, buffer)
        print("a buffer as", descriptor, "accepted")
    except cl.Error:
        print("a buffer as", descriptor, "rejected")
