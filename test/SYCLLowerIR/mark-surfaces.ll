; An ordinary kernel's accessor that is used as a surface is marked, and loses its offset. Other pointers stay.
; RUN: esimd-lower %s --passes=mark-surfaces | FileCheck %s
declare i32 @_Z21__spirv_ConvertPtrToUPU3AS1c(ptr addrspace(1))

; CHECK:      define spir_kernel void @twin({{.*}} !kernel_arg_accessor_ptr [[FLAGS:![0-9]+]]
; CHECK-NEXT:   %index = call i32 @_Z21__spirv_ConvertPtrToUPU3AS1c(ptr addrspace(1) %surface)
; CHECK-NEXT:   %element = getelementptr i32, ptr addrspace(1) %pointer, i64 %offset
; CHECK:      [[FLAGS]] = !{i32 1, i32 0, i32 0}
define spir_kernel void @twin(ptr addrspace(1) %surface, ptr addrspace(1) %pointer, i64 %offset)
    !sycl_explicit_simd !{} !kernel_arg_runtime_aligned !{i1 true, i1 true, i1 false} {
  %moved = getelementptr i32, ptr addrspace(1) %surface, i64 %offset
  %index = call i32 @_Z21__spirv_ConvertPtrToUPU3AS1c(ptr addrspace(1) %moved)
  %element = getelementptr i32, ptr addrspace(1) %pointer, i64 %offset
  store i32 %index, ptr addrspace(1) %element
  ret void
}
