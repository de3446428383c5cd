; A raw send becomes the named message. If its descriptor has a bit that is not known, it becomes either of two.
; RUN: esimd-run --device=pvc --passes=decode-raw-sends %s | FileCheck %s
target triple = "spir64-unknown-unknown"
declare void @llvm.genx.raw.sends2.noresult.v16i1.v16i64.v16i32(i8, i8, <16 x i1>, i8, i8, i8, i32, i32, <16 x i64>, <16 x i32>)

; CHECK-LABEL: @kernel(
; CHECK:         call void @llvm.genx.lsc.store.stateless{{.*}}<16 x i32> %values
; CHECK:         @llvm.genx.lsc.xatomic.stateless{{.*}}, i8 13,
; CHECK:         @llvm.genx.lsc.xatomic.stateless{{.*}}, i8 12,
; CHECK-NOT:     call void @llvm.genx.raw
define spir_kernel void @kernel(<16 x i64> %at, <16 x i32> %values, i32 %choice) "VCFunction" {
  call void @llvm.genx.raw.sends2.noresult.v16i1.v16i64.v16i32(i8 0, i8 4, <16 x i1> splat (i1 true), i8 2, i8 1, i8 15, i32 0, i32 u0x04000584, <16 x i64> %at, <16 x i32> %values)
  %subtracts = and i32 %choice, 1
  %descriptor = or i32 u0x0400058c, %subtracts
  call void @llvm.genx.raw.sends2.noresult.v16i1.v16i64.v16i32(i8 0, i8 4, <16 x i1> splat (i1 true), i8 2, i8 1, i8 15, i32 0, i32 %descriptor, <16 x i64> %at, <16 x i32> %values)
  ret void
}
