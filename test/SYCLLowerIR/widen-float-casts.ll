; Only vectors of narrow lanes take the detour.
; RUN: esimd-lower %s --passes=widen-float-casts | FileCheck %s

; CHECK:      [[W:%.+]] = fptosi <4 x float> %v to <4 x i32>
; CHECK-NEXT: %narrow = trunc <4 x i32> [[W]] to <4 x i8>
; CHECK-NEXT: %wide = fptoui <4 x float> %v to <4 x i64>
; CHECK-NEXT: %scalar = fptoui float %x to i8
define void @f(<4 x float> %v, float %x) !sycl_explicit_simd !{} {
  %narrow = fptosi <4 x float> %v to <4 x i8>
  %wide = fptoui <4 x float> %v to <4 x i64>
  %scalar = fptoui float %x to i8
  ret void
}
