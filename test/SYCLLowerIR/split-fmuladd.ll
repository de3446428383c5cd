; The two operations keep the call's fast-math flags.
; RUN: esimd-lower %s --passes=split-fmuladd | FileCheck %s

; CHECK:      [[P:%.+]] = fmul contract <4 x float> %a, %b
; CHECK-NEXT: %r = fadd contract <4 x float> [[P]], splat (float 1.000000e+00)
define <4 x float> @f(<4 x float> %a, <4 x float> %b) !sycl_explicit_simd !{} {
  %r = call contract <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> splat (float 1.0))
  ret <4 x float> %r
}
