; The largest declared count stands, and allocated barriers follow it wherever they are written.
; RUN: esimd-lower %s | FileCheck %s

declare void @_Z21__esimd_nbarrier_inith(i8)
declare i8 @_Z30__esimd_named_barrier_allocateh(i8)
declare void @use(i8, i8)

; CHECK-LABEL: @k(
; CHECK-NEXT:    call void @use(i8 5, i8 7)
; CHECK:       !"k", {{.*}}, i32 11, i32 0}
define spir_kernel void @k() !sycl_explicit_simd !{} {
  call void @_Z21__esimd_nbarrier_inith(i8 3)
  %a = call i8 @_Z30__esimd_named_barrier_allocateh(i8 2)
  call void @_Z21__esimd_nbarrier_inith(i8 5)
  %b = call i8 @_Z30__esimd_named_barrier_allocateh(i8 4)
  call void @use(i8 %a, i8 %b)
  ret void
}
