; A fast loop needs a counter, addresses that grow evenly, and no barrier.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops | FileCheck %s --check-prefix=OFF

; OFF-NOT: phi ptr

; The division is a shift only for what is not negative, so the end is tested.
; CHECK-LABEL: @divides(
; CHECK:       guard.{{[0-9]+}}:
; CHECK:       constanti.i32(i32 -536870912)
; CHECK:       fast.{{[0-9]+}}:
; CHECK:       phi ptr addrspace(1) [ %p,
; CHECK:       round.{{[0-9]+}}:
; CHECK-NOT:   sdiv
; CHECK:       rest.{{[0-9]+}}:
define spir_kernel void @divides(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = sdiv i32 %k, 2
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 64
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; Then the address does not grow evenly.
; CHECK-LABEL: @odd_step(
; CHECK-NOT:   phi ptr
define spir_kernel void @odd_step(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = sdiv i32 %k, 2
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 63
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; CHECK-LABEL: @waits(
; CHECK-NOT:   fast.
define spir_kernel void @waits(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = sdiv i32 %k, 2
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  call void @llvm.genx.barrier()
  %next = add nsw i32 %k, 64
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

declare void @llvm.genx.barrier()
