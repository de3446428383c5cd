; Assumptions go, with an operand bundle or without.
; RUN: esimd-lower %s --passes=drop-assumptions | FileCheck %s
; RUN: sed 's/; bundle/[ "align"(ptr %%p, i64 16) ]/' %s | esimd-lower - --passes=drop-assumptions | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT:    ret void
define void @f(ptr %p) !sycl_explicit_simd !{} {
  call void @llvm.assume(i1 true) ; bundle
  ret void
}
