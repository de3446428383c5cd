; Buffer accessors are surfaces or pointers by the mode; nothing else depends on it.
; RUN: esimd-lower %s --passes=describe-kernels --accessors=surface | FileCheck %s --check-prefixes=CHECK,SURFACE
; RUN: esimd-lower %s --passes=describe-kernels --accessors=pointer | FileCheck %s --check-prefixes=CHECK,POINTER

define spir_kernel void @k(ptr addrspace(1) %buffer, ptr addrspace(3) %local, ptr addrspace(1) %usm, i32 %plain)
    !sycl_explicit_simd !{} !kernel_arg_accessor_ptr !{i32 7, i32 1, i32 0, i32 0} {
  ret void
}

; CHECK:        attributes #0 = { "CMGenxMain" "oclrt"="1" }
; CHECK:        !genx.kernels = !{!0}
; SURFACE:      !0 = !{ptr @k, !"k", !1, i32 0, i32 0, !2, !3, i32 0, i32 0}
; SURFACE-NEXT: !1 = !{i32 2, i32 0, i32 0, i32 0}
; SURFACE-NEXT: !2 = !{i32 0, i32 0, i32 0, i32 0}
; SURFACE-NEXT: !3 = !{!"buffer_t", !"", !"svmptr_t", !""}
; POINTER:      !0 = !{ptr @k, !"k", !1, i32 0, i32 0, !1, !2, i32 0, i32 0}
; POINTER-NEXT: !1 = !{i32 0, i32 0, i32 0, i32 0}
; POINTER-NEXT: !2 = !{!"svmptr_t", !"", !"svmptr_t", !""}
