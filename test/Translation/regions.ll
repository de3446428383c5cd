; A vector that is read twice at a variable offset is stored once. A constant region is a shuffle.
; RUN: esimd-run --passes=keep-vectors-in-memory,lower-regions %s | FileCheck %s
target triple = "spir64-unknown-unknown"
declare <2 x i32> @llvm.genx.rdregioni.v2i32.v8i32.i16(<8 x i32>, i32, i32, i32, i16, i32)

; CHECK:      store <8 x i32> %v, ptr [[HOME:%[^,]+]]
; CHECK-NEXT: %first = call {{.+}}(<8 x i32> %v, i16 %a, ptr [[HOME]])
; CHECK-NEXT: %second = call {{.+}}(<8 x i32> %v, i16 %b, ptr [[HOME]])
; CHECK-NEXT: %third = shufflevector <8 x i32> %v, <8 x i32> zeroinitializer, <2 x i32> <i32 1, i32 3>
define spir_kernel void @kernel(<8 x i32> %v, i16 %a, i16 %b) "VCFunction" {
  %first = call <2 x i32> @llvm.genx.rdregioni.v2i32.v8i32.i16(<8 x i32> %v, i32 0, i32 2, i32 1, i16 %a, i32 0)
  %second = call <2 x i32> @llvm.genx.rdregioni.v2i32.v8i32.i16(<8 x i32> %v, i32 0, i32 2, i32 1, i16 %b, i32 0)
  %third = call <2 x i32> @llvm.genx.rdregioni.v2i32.v8i32.i16(<8 x i32> %v, i32 0, i32 2, i32 2, i16 4, i32 0)
  ret void
}
