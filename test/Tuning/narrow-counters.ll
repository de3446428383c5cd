; The back end must not widen a counter.
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops --no-tuning=narrow-counters | FileCheck %s --check-prefix=OFF

; OFF-NOT: xor

; CHECK-LABEL: @indexes(
; CHECK:       [[ZERO:%.*]] = call i32 @llvm.genx.constanti.i32(i32 0)
; CHECK-NEXT:  xor i32 {{.*}}, [[ZERO]]
define spir_kernel void @indexes(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = add i32 %k, 0
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 17
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; No address is made of it.
; CHECK-LABEL: @only_counts(
; CHECK-NOT:   xor
define spir_kernel void @only_counts(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = add i32 %n, 1
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 17
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}
