; Only a vector that comes from memory is truncated by a shuffle.
; RUN: esimd-run --passes=pick-truncated-lanes %s | FileCheck %s
target triple = "spir64-unknown-unknown"

; CHECK:      [[PARTS:%.+]] = bitcast <4 x i64> %loaded to <16 x i16>
; CHECK-NEXT: %low = shufflevector <16 x i16> [[PARTS]], {{.*}} <i32 0, i32 4, i32 8, i32 12>
; CHECK-NEXT: %other = trunc <4 x i64> %given
define spir_kernel void @kernel(ptr addrspace(1) %p, <4 x i64> %given) "VCFunction" {
  %loaded = load <4 x i64>, ptr addrspace(1) %p
  %low = trunc <4 x i64> %loaded to <4 x i16>
  %other = trunc <4 x i64> %given to <4 x i16>
  %sum = add <4 x i16> %low, %other
  store <4 x i16> %sum, ptr addrspace(1) %p
  ret void
}
