; Six lanes go round a loop as eight. Within a block they stay six.
; RUN: esimd-run --passes=pad-odd-vectors %s | FileCheck %s
target triple = "spir64-unknown-unknown"

; CHECK:      loop:
; CHECK-NEXT:   [[WIDE:%.+]] = phi <8 x i32>
; CHECK-NEXT:   [[NARROW:%.+]] = shufflevector <8 x i32> [[WIDE]], <8 x i32> poison, <6 x i32>
; CHECK-NEXT:   %square = mul <6 x i32> [[NARROW]], [[NARROW]]
; CHECK-NEXT:   %next = add <6 x i32> %square, splat (i32 1)
define spir_kernel void @kernel(ptr addrspace(1) %out, <6 x i32> %first, i1 %again) "VCFunction" {
start:
  br label %loop
loop:
  %value = phi <6 x i32> [ %first, %start ], [ %next, %loop ]
  %square = mul <6 x i32> %value, %value
  %next = add <6 x i32> %square, splat (i32 1)
  br i1 %again, label %loop, label %end
end:
  store <6 x i32> %next, ptr addrspace(1) %out
  ret void
}
