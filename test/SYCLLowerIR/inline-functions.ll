; Everything is inlined but stack calls, functions of one lane, recursion, and on request a user's noinline.
; RUN: esimd-lower %s --passes=inline-functions | FileCheck %s --check-prefixes=CHECK,ALL
; RUN: esimd-lower %s --passes=inline-functions --honor-noinline | FileCheck %s --check-prefixes=CHECK,HONOR

; CHECK-LABEL: define spir_kernel void @k(
; ALL-NEXT:      store i32 1, ptr %p
; HONOR-NEXT:    call void @mine(ptr %p)
; CHECK-NEXT:    store i32 2, ptr %p
; CHECK-NEXT:    call void @stack(ptr %p)
; CHECK-NEXT:    call void @lane(ptr %p)
; CHECK-NEXT:    call void @recursive(ptr %p)
define spir_kernel void @k(ptr %p) noinline optnone !sycl_explicit_simd !{} {
  call void @mine(ptr %p)
  call void @_ZN4sycl3_V13ext5intel5esimd4fillEPi(ptr %p) noinline
  call void @stack(ptr %p)
  call void @lane(ptr %p)
  call void @recursive(ptr %p)
  ret void
}

; ALL-NOT: @mine
define internal void @mine(ptr %p) noinline optnone {
  store i32 1, ptr %p
  ret void
}

define linkonce_odr void @_ZN4sycl3_V13ext5intel5esimd4fillEPi(ptr %p) noinline {
  store i32 2, ptr %p
  ret void
}

define internal void @stack(ptr %p) alwaysinline "VCStackCall" {
  ret void
}

define internal void @lane(ptr %p) !sycl_esimd_vectorize !{i32 16} {
  ret void
}

define internal void @recursive(ptr %p) {
  call void @recursive(ptr %p)
  ret void
}

; CHECK-NOT: optnone
; CHECK:     = { "VCStackCall" }
; CHECK:     = { "CMGenxSIMT"="16" }
