; An array may take half the registers, if nothing else sees its address.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=array-registers | FileCheck %s --check-prefix=OFF

; OFF-NOT: rdregion

; CHECK-LABEL: @fits(
; CHECK:       call <64 x float> @llvm.genx.rdregionf.v64f32.v512f32
define spir_kernel void @fits(ptr addrspace(1) %p, i32 %n) !sycl_explicit_simd !{} {
  %array = alloca [8 x <64 x float>]
  %given = load <64 x float>, ptr addrspace(1) %p, align 4
  store <64 x float> %given, ptr %array
  %chosen = getelementptr <64 x float>, ptr %array, i32 %n
  %lanes = load <64 x float>, ptr %chosen
  store <64 x float> %lanes, ptr addrspace(1) %p, align 4
  ret void
}

; CHECK-LABEL: @too_long(
; CHECK-NOT:   rdregion
define spir_kernel void @too_long(ptr addrspace(1) %p, i32 %n) !sycl_explicit_simd !{} {
  %array = alloca [9 x <64 x float>]
  %given = load <64 x float>, ptr addrspace(1) %p, align 4
  store <64 x float> %given, ptr %array
  %chosen = getelementptr <64 x float>, ptr %array, i32 %n
  %lanes = load <64 x float>, ptr %chosen
  store <64 x float> %lanes, ptr addrspace(1) %p, align 4
  ret void
}

; CHECK-LABEL: @escapes(
; CHECK-NOT:   rdregion
; CHECK:       {{^[}]}}
define spir_kernel void @escapes(ptr addrspace(1) %p, i32 %n) !sycl_explicit_simd !{} {
  %array = alloca [8 x <64 x float>]
  %given = load <64 x float>, ptr addrspace(1) %p, align 4
  store <64 x float> %given, ptr %array
  %chosen = getelementptr <64 x float>, ptr %array, i32 %n
  store ptr %chosen, ptr addrspace(1) %p
  %lanes = load <64 x float>, ptr %chosen
  store <64 x float> %lanes, ptr addrspace(1) %p, align 4
  ret void
}
