; Scopes nest without padding, siblings share bytes, and a function that stays a call has one offset for all.
; RUN: esimd-lower %s | FileCheck %s

declare void @_Z16__esimd_slm_initj(i32)
declare i32 @_Z17__esimd_slm_allocj(i32)
declare void @_Z16__esimd_slm_freej(i32)
declare void @use(i32)

define internal void @inlined() {
  %at = call i32 @_Z17__esimd_slm_allocj(i32 32)
  call void @use(i32 %at)
  call void @_Z16__esimd_slm_freej(i32 %at)
  ret void
}

; CHECK-LABEL: @nested(
; CHECK:         @use(i32 100)
; CHECK:         @use(i32 110)
; CHECK:         @use(i32 117)
; CHECK:         @use(i32 100)
; CHECK-NEXT:    ret void
define spir_kernel void @nested(i1 %c) !sycl_explicit_simd !{} {
  %slot = alloca i32
  call void @_Z16__esimd_slm_initj(i32 100)
  %a = call i32 @_Z17__esimd_slm_allocj(i32 10)
  store i32 %a, ptr %slot
  call void @use(i32 %a)
  br i1 %c, label %inside, label %after
inside:
  %b = call i32 @_Z17__esimd_slm_allocj(i32 7)
  call void @use(i32 %b)
  call void @inlined()
  call void @_Z16__esimd_slm_freej(i32 %b)
  br label %after
after:
  %again = load i32, ptr %slot
  call void @_Z16__esimd_slm_freej(i32 %again)
  call void @inlined()
  ret void
}

; CHECK-LABEL: define internal void @called(
; CHECK-NEXT:    @use(i32 40)
define internal void @called() "VCStackCall" {
  %at = call i32 @_Z17__esimd_slm_allocj(i32 8)
  call void @use(i32 %at)
  call void @_Z16__esimd_slm_freej(i32 %at)
  ret void
}

define spir_kernel void @large() !sycl_explicit_simd !{} {
  call void @_Z16__esimd_slm_initj(i32 40)
  call void @called()
  ret void
}

define spir_kernel void @small() !sycl_explicit_simd !{} {
  call void @called()
  ret void
}

; CHECK-LABEL: @specialized(
; CHECK-NEXT:    call void @llvm.genx.slm.init(i32 %size)
define spir_kernel void @specialized(i32 %size) !sycl_explicit_simd !{} {
  call void @_Z16__esimd_slm_initj(i32 %size)
  ret void
}

; CHECK: !"nested", !{{[0-9]+}}, i32 149,
; CHECK: !"large", !{{[0-9]+}}, i32 48,
; CHECK: !"small", !{{[0-9]+}}, i32 48,
; CHECK: !"specialized", !{{[0-9]+}}, i32 0,
