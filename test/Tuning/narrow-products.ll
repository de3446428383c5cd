; Both factors must fit 32 bits, with the same sign.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=narrow-products | FileCheck %s --check-prefix=OFF

; OFF-NOT: genx

; CHECK-LABEL: @products(
; CHECK:       call i64 @llvm.genx.ssmul.i64.i32
; CHECK:       call i64 @llvm.genx.uumul.i64.i32
; CHECK-NOT:   genx
; CHECK:       mul i64
; CHECK-NOT:   genx
; CHECK:       {{^[}]}}
define spir_kernel void @products(ptr addrspace(1) %p, i32 %a, i32 %b) !sycl_explicit_simd !{} {
  %signed = sext i32 %a to i64
  %unsigned = zext i32 %b to i64
  %x = mul i64 %signed, %signed
  %y = mul i64 %unsigned, %unsigned
  %mixed = mul i64 %signed, %unsigned
  store volatile i64 %x, ptr addrspace(1) %p
  store volatile i64 %y, ptr addrspace(1) %p
  store volatile i64 %mixed, ptr addrspace(1) %p
  ret void
}
