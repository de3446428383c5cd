; Lifetime markers go, and so do assumptions, with an operand bundle or without.
; RUN: esimd-lower %s --passes=drop-hints | FileCheck %s
; RUN: sed 's/; bundle/[ "align"(ptr %%p, i64 16) ]/' %s | esimd-lower - --passes=drop-hints | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT:    ret void
define void @f(ptr %p) !sycl_explicit_simd !{} {
  %object = alloca i32
  call void @llvm.lifetime.start.p0(ptr %object)
  call void @llvm.assume(i1 true) ; bundle
  ret void
}
