; Only code that the front end did not optimise is worth the time.
; RUN: esimd-lower %s --passes=merge-repeated-values | FileCheck %s
; RUN: sed 's/"="0"/"="2"/' %s | esimd-lower - --passes=merge-repeated-values | FileCheck %s --check-prefix=O2

; CHECK: mul i32 %a, %a
; O2:    mul i32 %a, %b
define i32 @f(i64 %id) "sycl-optlevel"="0" !sycl_explicit_simd !{} {
  %a = trunc i64 %id to i32
  %b = trunc i64 %id to i32
  %r = mul i32 %a, %b
  ret i32 %r
}
