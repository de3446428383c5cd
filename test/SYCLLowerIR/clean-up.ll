; A simd object leaves memory, and constants fold.
; RUN: esimd-lower %s --passes=clean-up | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT:    ret <4 x i32> %v
define <4 x i32> @f(<4 x i32> %v) !sycl_explicit_simd !{} {
  %object = alloca { <4 x i32> }
  store <4 x i32> %v, ptr %object
  %back = load <4 x i32>, ptr %object
  %r = add <4 x i32> %back, zeroinitializer
  ret <4 x i32> %r
}
