; LLVM's own instructions are made to give the GPU's answers.
; RUN: esimd-run --passes=wrap-shift-counts,keep-signs-in-shifts,convert-like-gpu,widen-absolute-values,fuse-multiply-adds,divide-without-traps %s | FileCheck %s
; RUN: esimd-run --passes=lower-arithmetic %s | FileCheck %s --check-prefix=RULE
target triple = "spir64-unknown-unknown"
declare i16 @llvm.genx.absi.i16(i16)
declare i16 @llvm.genx.sushl.sat.i16.i32(i32, i32)

; CHECK-LABEL: @kernel(
; CHECK:         [[COUNT:%.+]] = and i32 %n, 31
; CHECK-NEXT:    %shifted = shl i32 1, [[COUNT]]
; CHECK-NEXT:    %whole = call i32 @llvm.genx.fptosi.sat.i32.f32(float %x)
; CHECK:         %wide = zext i16 %absolute to i32
; CHECK:         [[NEGATED:%.+]] = fneg float %y
; CHECK-NEXT:    %difference = call float @llvm.fma.f32(float %x, float %x, float [[NEGATED]])
; CHECK:         [[DIVISOR:%.+]] = select i1 {{.+}}, i32 1
; CHECK-NEXT:    %quotient = udiv i32 7, [[DIVISOR]]
; CHECK-NEXT:    %third = udiv i32 %n, 3
; CHECK:         %signed = call i16 @llvm.genx.ssshl.sat.i16.i32(i32 %extended, i32 %n)
; CHECK-NEXT:    %unsigned = call i16 @llvm.genx.sushl.sat.i16.i32(i32 %n, i32 %n)
; RULE:          %absolute = call spir_func i16 [[HELPER:@esimd.helper.+]](i16 %short)
; RULE:        define internal spir_func i16 [[HELPER]](i16 %0)
; RULE-NEXT:     call i16 @llvm.abs.i16(i16 %0, i1 false)
define spir_kernel void @kernel(i32 %n, i16 %short, float %x, float %y) "VCFunction" {
  %shifted = shl i32 1, %n
  %whole = fptosi float %x to i32
  %absolute = call i16 @llvm.genx.absi.i16(i16 %short)
  %wide = sext i16 %absolute to i32
  %square = fmul float %x, %x
  %difference = fsub float %square, %y
  %quotient = udiv i32 7, %n
  %third = udiv i32 %n, 3
  %extended = sext i16 %short to i32
  %signed = call i16 @llvm.genx.sushl.sat.i16.i32(i32 %extended, i32 %n)
  %unsigned = call i16 @llvm.genx.sushl.sat.i16.i32(i32 %n, i32 %n)
  ret void
}
