; A 2D block store of bfloat16 numbers that were converted to integers is the headers' fault, and is refused.
; RUN: not esimd-lower %s --passes=refuse-converted-blocks 2>&1 | FileCheck %s
declare <16 x float> @llvm.genx.bf.cvt.v16f32.v16f16(<16 x half>)
declare void @llvm.genx.lsc.store2d.stateless.v1i1.i64.v16i16(<1 x i1>, i8, i8, i8, i8, i8, i16, i16, i8, i64, i32, i32, i32, i32, i32, <16 x i16>)

; CHECK: in kernel 'k': store_2d of bfloat16
; CHECK: note: store its bits
define spir_kernel void @k(i64 %at, <16 x half> %bits) !sycl_explicit_simd !{} {
  %numbers = call <16 x float> @llvm.genx.bf.cvt.v16f32.v16f16(<16 x half> %bits)
  %whole = fptoui <16 x float> %numbers to <16 x i16>
  call void @llvm.genx.lsc.store2d.stateless.v1i1.i64.v16i16(<1 x i1> <i1 true>, i8 0, i8 0, i8 2, i8 1, i8 1, i16 16, i16 1, i8 0, i64 %at, i32 63, i32 0, i32 63, i32 0, i32 0, <16 x i16> %whole)
  ret void
}
