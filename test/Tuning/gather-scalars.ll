; Loads become a gather only if nothing writes between them.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=gather-scalars | FileCheck %s --check-prefix=OFF

; OFF-NOT: svm.gather

; CHECK-LABEL: @column(
; CHECK:       call <8 x float> @llvm.genx.svm.gather
define spir_kernel void @column(ptr addrspace(1) %p, i64 %pitch) !sycl_explicit_simd !{} {
  %at0 = mul i64 %pitch, 0
  %p0 = getelementptr float, ptr addrspace(1) %p, i64 %at0
  %x0 = load float, ptr addrspace(1) %p0
  %v0 = insertelement <8 x float> poison, float %x0, i32 0
  %at1 = mul i64 %pitch, 1
  %p1 = getelementptr float, ptr addrspace(1) %p, i64 %at1
  %x1 = load float, ptr addrspace(1) %p1
  %v1 = insertelement <8 x float> %v0, float %x1, i32 1
  %at2 = mul i64 %pitch, 2
  %p2 = getelementptr float, ptr addrspace(1) %p, i64 %at2
  %x2 = load float, ptr addrspace(1) %p2
  %v2 = insertelement <8 x float> %v1, float %x2, i32 2
  %at3 = mul i64 %pitch, 3
  %p3 = getelementptr float, ptr addrspace(1) %p, i64 %at3
  %x3 = load float, ptr addrspace(1) %p3
  %v3 = insertelement <8 x float> %v2, float %x3, i32 3
  %at4 = mul i64 %pitch, 4
  %p4 = getelementptr float, ptr addrspace(1) %p, i64 %at4
  %x4 = load float, ptr addrspace(1) %p4
  %v4 = insertelement <8 x float> %v3, float %x4, i32 4
  %at5 = mul i64 %pitch, 5
  %p5 = getelementptr float, ptr addrspace(1) %p, i64 %at5
  %x5 = load float, ptr addrspace(1) %p5
  %v5 = insertelement <8 x float> %v4, float %x5, i32 5
  %at6 = mul i64 %pitch, 6
  %p6 = getelementptr float, ptr addrspace(1) %p, i64 %at6
  %x6 = load float, ptr addrspace(1) %p6
  %v6 = insertelement <8 x float> %v5, float %x6, i32 6
  %at7 = mul i64 %pitch, 7
  %p7 = getelementptr float, ptr addrspace(1) %p, i64 %at7
  %x7 = load float, ptr addrspace(1) %p7
  %v7 = insertelement <8 x float> %v6, float %x7, i32 7
  store <8 x float> %v7, ptr addrspace(1) %p, align 4
  ret void
}

; CHECK-LABEL: @written_between(
; CHECK-NOT:   svm.gather
; CHECK:       {{^[}]}}
define spir_kernel void @written_between(ptr addrspace(1) %p, i64 %pitch) !sycl_explicit_simd !{} {
  %at0 = mul i64 %pitch, 0
  %p0 = getelementptr float, ptr addrspace(1) %p, i64 %at0
  %x0 = load float, ptr addrspace(1) %p0
  %v0 = insertelement <8 x float> poison, float %x0, i32 0
  %at1 = mul i64 %pitch, 1
  %p1 = getelementptr float, ptr addrspace(1) %p, i64 %at1
  %x1 = load float, ptr addrspace(1) %p1
  %v1 = insertelement <8 x float> %v0, float %x1, i32 1
  %at2 = mul i64 %pitch, 2
  %p2 = getelementptr float, ptr addrspace(1) %p, i64 %at2
  %x2 = load float, ptr addrspace(1) %p2
  %v2 = insertelement <8 x float> %v1, float %x2, i32 2
  %at3 = mul i64 %pitch, 3
  %p3 = getelementptr float, ptr addrspace(1) %p, i64 %at3
  %x3 = load float, ptr addrspace(1) %p3
  store float 0.0, ptr addrspace(1) %p
  %v3 = insertelement <8 x float> %v2, float %x3, i32 3
  %at4 = mul i64 %pitch, 4
  %p4 = getelementptr float, ptr addrspace(1) %p, i64 %at4
  %x4 = load float, ptr addrspace(1) %p4
  %v4 = insertelement <8 x float> %v3, float %x4, i32 4
  %at5 = mul i64 %pitch, 5
  %p5 = getelementptr float, ptr addrspace(1) %p, i64 %at5
  %x5 = load float, ptr addrspace(1) %p5
  %v5 = insertelement <8 x float> %v4, float %x5, i32 5
  %at6 = mul i64 %pitch, 6
  %p6 = getelementptr float, ptr addrspace(1) %p, i64 %at6
  %x6 = load float, ptr addrspace(1) %p6
  %v6 = insertelement <8 x float> %v5, float %x6, i32 6
  %at7 = mul i64 %pitch, 7
  %p7 = getelementptr float, ptr addrspace(1) %p, i64 %at7
  %x7 = load float, ptr addrspace(1) %p7
  %v7 = insertelement <8 x float> %v6, float %x7, i32 7
  store <8 x float> %v7, ptr addrspace(1) %p, align 4
  ret void
}
