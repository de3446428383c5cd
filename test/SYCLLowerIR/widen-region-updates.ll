; RUN: esimd-lower %s --passes=widen-region-updates | FileCheck %s
; RUN: esimd-lower %s --passes=widen-region-updates --device=tgllp | FileCheck %s --check-prefix=TGLLP

; TGLLP-NOT: select

; CHECK-LABEL: @shifted
; CHECK:      [[MOVED:%.+]] = call <16 x float> @llvm.genx.wrregionf.v16f32.v15f32.i16.v15i1(<16 x float> undef, <15 x float> %left,
; CHECK-NEXT: [[ALL:%.+]] = fsub nsz <16 x float> [[MOVED]], %v
; CHECK-NEXT: %new = select <16 x i1> <i1 false, i1 true, {{.*}}, i1 true>, <16 x float> [[ALL]], <16 x float> %v
define <16 x float> @shifted(<16 x float> %v) !sycl_explicit_simd !{} {
  %left = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 0, i32 0)
  %own = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 4, i32 0)
  %part = fsub nsz <15 x float> %left, %own
  %new = call <16 x float> @llvm.genx.wrregionf.v16f32.v15f32.i16.v15i1(<16 x float> %v, <15 x float> %part, i32 0, i32 15, i32 1, i16 4, i32 0, <15 x i1> splat (i1 true))
  ret <16 x float> %new
}

; CHECK-LABEL: @with_a_mask_of_its_own
; CHECK-NOT: select
define <16 x float> @with_a_mask_of_its_own(<16 x float> %v, <15 x i1> %mask) !sycl_explicit_simd !{} {
  %left = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 0, i32 0)
  %own = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 4, i32 0)
  %part = fadd <15 x float> %own, %left
  %new = call <16 x float> @llvm.genx.wrregionf.v16f32.v15f32.i16.v15i1(<16 x float> %v, <15 x float> %part, i32 0, i32 15, i32 1, i16 4, i32 0, <15 x i1> %mask)
  ret <16 x float> %new
}

; CHECK-LABEL: @into_another_vector
; CHECK-NOT: select
define <16 x float> @into_another_vector(<16 x float> %v, <16 x float> %w) !sycl_explicit_simd !{} {
  %left = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 0, i32 0)
  %own = call <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float> %v, i32 0, i32 15, i32 1, i16 4, i32 0)
  %part = fadd <15 x float> %own, %left
  %new = call <16 x float> @llvm.genx.wrregionf.v16f32.v15f32.i16.v15i1(<16 x float> %w, <15 x float> %part, i32 0, i32 15, i32 1, i16 4, i32 0, <15 x i1> splat (i1 true))
  ret <16 x float> %new
}

declare <15 x float> @llvm.genx.rdregionf.v15f32.v16f32.i16(<16 x float>, i32, i32, i32, i16, i32)
declare <16 x float> @llvm.genx.wrregionf.v16f32.v15f32.i16.v15i1(<16 x float>, <15 x float>, i32, i32, i32, i16, i32, <15 x i1>)
