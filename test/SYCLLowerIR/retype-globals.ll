; A chain of one-member structs around a vector becomes that vector, and keeps its value.
; RUN: esimd-lower %s --passes=retype-globals | FileCheck %s

%inner = type { <2 x i32> }
%simd = type { %inner }

; CHECK: @zero = internal global <2 x i32> zeroinitializer, align 64 #0
; CHECK: @set = internal global <2 x i32> <i32 5, i32 6>
; CHECK: @pair = internal global { %inner, i32 } zeroinitializer
@zero = internal global %simd zeroinitializer, align 64 "genx_volatile"
@set = internal global %simd { %inner { <2 x i32> <i32 5, i32 6> } }
@pair = internal global { %inner, i32 } zeroinitializer

define void @f() !sycl_explicit_simd !{} {
  ret void
}
