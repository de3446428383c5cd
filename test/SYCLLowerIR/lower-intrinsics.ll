; A mask reaches GenX by comparison with zero, and operands come out of the mangled name.
; RUN: esimd-lower %s --passes=lower-intrinsics | FileCheck %s

declare i16 @_Z11__esimd_anyItLi16EEtDv16_t(<16 x i16>)
declare <8 x float> @_Z16__esimd_rdregionIfLi32ELi8ELi16ELi4ELi2ELi0EEDv8_fDv32_ft(<32 x float>, i16)
declare i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4))

; CHECK-LABEL: define i16 @any_set(
; CHECK-NEXT:    [[LANES:%.+]] = icmp ne <16 x i16> %mask, zeroinitializer
; CHECK-NEXT:    [[ANY:%.+]] = call i1 @llvm.genx.any.v16i1(<16 x i1> [[LANES]])
; CHECK-NEXT:    [[WIDE:%.+]] = zext i1 [[ANY]] to i16
; CHECK-NEXT:    ret i16 [[WIDE]]
define i16 @any_set(<16 x i16> %mask) !sycl_explicit_simd !{} {
  %r = call i16 @_Z11__esimd_anyItLi16EEtDv16_t(<16 x i16> %mask)
  ret i16 %r
}

; CHECK-LABEL: define <8 x float> @region(
; CHECK-NEXT:    @llvm.genx.rdregionf.v8f32.v32f32.i16(<32 x float> %v, i32 16, i32 4, i32 2, i16 %at, i32 0)
define <8 x float> @region(<32 x float> %v, i16 %at) !sycl_explicit_simd !{} {
  %r = call <8 x float> @_Z16__esimd_rdregionIfLi32ELi8ELi16ELi4ELi2ELi0EEDv8_fDv32_ft(<32 x float> %v, i16 %at)
  ret <8 x float> %r
}

; CHECK-LABEL: define i16 @to_bfloat16(
; CHECK-NEXT:    [[X:%.+]] = load float, ptr addrspace(4) %p
; CHECK-NEXT:    call spir_func i16 @__spirv_ConvertFToBF16INTEL(float [[X]])
define i16 @to_bfloat16(ptr addrspace(4) %p) !sycl_explicit_simd !{} {
  %r = call i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4) %p)
  ret i16 %r
}
; CHECK-NOT: __esimd_
