; Only what depends on one byte, and evenly on its bits, is rewritten.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=decode-bytes | FileCheck %s --check-prefix=OFF

; OFF-NOT: constanti

; CHECK-LABEL: @high_nibble(
; CHECK:       constanti.v32i16(<32 x i16> splat (i16 -16))
; CHECK:       constanti.v32i16(<32 x i16> splat (i16 21504))
; CHECK:       fadd <32 x half> {{.*}}, splat (half 0xHD480)
define spir_kernel void @high_nibble(ptr addrspace(1) %p) !sycl_explicit_simd !{} {
  %bytes = load <32 x i8>, ptr addrspace(1) %p, align 4
  %high = lshr <32 x i8> %bytes, splat (i8 4)
  %number = uitofp <32 x i8> %high to <32 x half>
  %weight = fadd <32 x half> %number, splat (half -8.0)
  store <32 x half> %weight, ptr addrspace(1) %p, align 4
  ret void
}

; CHECK-LABEL: @wraps(
; CHECK-NOT:   constanti
define spir_kernel void @wraps(ptr addrspace(1) %p) !sycl_explicit_simd !{} {
  %bytes = load <32 x i8>, ptr addrspace(1) %p, align 4
  %low = and <32 x i8> %bytes, splat (i8 15)
  %less = add <32 x i8> %low, splat (i8 -1)
  %number = uitofp <32 x i8> %less to <32 x float>
  store <32 x float> %number, ptr addrspace(1) %p, align 4
  ret void
}

; CHECK-LABEL: @two_bytes(
; CHECK-NOT:   constanti
; CHECK:       {{^[}]}}
define spir_kernel void @two_bytes(ptr addrspace(1) %p) !sycl_explicit_simd !{} {
  %words = load <32 x i32>, ptr addrspace(1) %p, align 4
  %moved = lshr <32 x i32> %words, splat (i32 5)
  %field = and <32 x i32> %moved, splat (i32 15)
  %number = uitofp <32 x i32> %field to <32 x half>
  store <32 x half> %number, ptr addrspace(1) %p, align 4
  ret void
}
