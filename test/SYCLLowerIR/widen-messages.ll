; A scatter becomes a block only at a proven alignment; with the load/store cache, 4 bytes are enough.
; RUN: esimd-lower %s | FileCheck %s --check-prefixes=CHECK,ANY
; RUN: esimd-lower %s --device=pvc | FileCheck %s --check-prefixes=CHECK,LSC
; RUN: esimd-lower %s --no-widen-messages | FileCheck %s --check-prefix=OFF

@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>
declare i32 @_Z21__spirv_ConvertPtrToUPU3AS1f(ptr addrspace(1))
declare void @_Z22__esimd_scatter_scaledIfLi4EjLi2ELs0EEvv(<4 x i16>, i32, i32, <4 x i32>, <4 x float>)

define internal void @copy_to(ptr addrspace(1) %buffer, i32 %offset, <4 x i16> %mask, <4 x float> %v) {
  %surface = call i32 @_Z21__spirv_ConvertPtrToUPU3AS1f(ptr addrspace(1) %buffer)
  call void @_Z22__esimd_scatter_scaledIfLi4EjLi2ELs0EEvv(
    <4 x i16> %mask, i32 %surface, i32 %offset, <4 x i32> <i32 0, i32 4, i32 8, i32 12>, <4 x float> %v)
  ret void
}

; OFF-NOT: oword
; CHECK-LABEL: @aligned(
; ANY:           call void @llvm.genx.oword.st.v4i32(
; LSC:           call void @llvm.genx.lsc.store.bti.v1i1.v1i32.v4i32(
; CHECK-NEXT:    ret void
define void @aligned(ptr addrspace(1) %buffer, i32 %i, <4 x float> %v) !sycl_explicit_simd !{} {
  %offset = mul i32 %i, 48
  call void @copy_to(ptr addrspace(1) %buffer, i32 %offset, <4 x i16> splat (i16 1), <4 x float> %v)
  ret void
}

; CHECK-LABEL: @by_dwords(
; ANY:           call void @llvm.genx.scatter.scaled
; LSC:           call void @llvm.genx.lsc.store.bti
define void @by_dwords(ptr addrspace(1) %buffer, <4 x float> %v) !sycl_explicit_simd !{} {
  %id = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId
  %i = trunc i64 %id to i32
  %offset = mul i32 %i, 20
  call void @copy_to(ptr addrspace(1) %buffer, i32 %offset, <4 x i16> splat (i16 1), <4 x float> %v)
  ret void
}

; The first lane may lie before the surface, and the others inside it.
; CHECK-LABEL: @may_be_negative(
; CHECK:         call void @llvm.genx.scatter.scaled
define void @may_be_negative(ptr addrspace(1) %buffer, i32 %i, <4 x float> %v) !sycl_explicit_simd !{} {
  %offset = mul i32 %i, 20
  call void @copy_to(ptr addrspace(1) %buffer, i32 %offset, <4 x i16> splat (i16 1), <4 x float> %v)
  ret void
}

; CHECK-LABEL: @masked(
; CHECK:         call void @llvm.genx.scatter.scaled
define void @masked(ptr addrspace(1) %buffer, <4 x i16> %mask, <4 x float> %v) !sycl_explicit_simd !{} {
  call void @copy_to(ptr addrspace(1) %buffer, i32 64, <4 x i16> %mask, <4 x float> %v)
  ret void
}

; CHECK-LABEL: @adjacent(
; ANY:           call void @llvm.genx.oword.st.v8i32(i32 %{{.*}}, i32 4,
; LSC:           call void @llvm.genx.lsc.store.bti.v1i1.v1i32.v8i32(
; CHECK-NEXT:    ret void
define void @adjacent(ptr addrspace(1) %buffer, <4 x float> %v) !sycl_explicit_simd !{} {
  call void @copy_to(ptr addrspace(1) %buffer, i32 64, <4 x i16> splat (i16 1), <4 x float> %v)
  call void @copy_to(ptr addrspace(1) %buffer, i32 80, <4 x i16> splat (i16 1), <4 x float> %v)
  ret void
}

; Nothing has to be computed before this message.
; CHECK-LABEL: @at_the_start(
; ANY:           call void @llvm.genx.oword.st.v4i32(i32 %{{.*}}, i32 0, <4 x i32> %v)
; LSC:           call void @llvm.genx.lsc.store.bti{{.*}}, <4 x i32> %v,
define void @at_the_start(ptr addrspace(1) %buffer, <4 x i32> %v) !sycl_explicit_simd !{} {
  %surface = call i32 @_Z21__spirv_ConvertPtrToUPU3AS1f(ptr addrspace(1) %buffer)
  call void @_Z22__esimd_scatter_scaledIiLi4EjLi2ELs0EEvv(
    <4 x i16> splat (i16 1), i32 %surface, i32 0, <4 x i32> <i32 0, i32 4, i32 8, i32 12>, <4 x i32> %v)
  ret void
}
declare void @_Z22__esimd_scatter_scaledIiLi4EjLi2ELs0EEvv(<4 x i16>, i32, i32, <4 x i32>, <4 x i32>)

; The load could see the first store.
; CHECK-LABEL: @load_between(
; CHECK:         call void @llvm.genx.{{.*}}v4i32(
; CHECK:         load <4 x {{.*}} %p
; CHECK:         call void @llvm.genx.{{.*}}v4i32(
define void @load_between(ptr addrspace(1) %buffer, ptr addrspace(1) %p, <4 x float> %v) !sycl_explicit_simd !{} {
  call void @copy_to(ptr addrspace(1) %buffer, i32 64, <4 x i16> splat (i16 1), <4 x float> %v)
  %w = load <4 x float>, ptr addrspace(1) %p
  call void @copy_to(ptr addrspace(1) %buffer, i32 80, <4 x i16> splat (i16 1), <4 x float> %w)
  ret void
}
