; Unless a pragma forbids it.
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops --no-tuning=unroll-constant-loops | FileCheck %s --check-prefix=OFF

; OFF-NOT: load <64 x i32>

; CHECK-LABEL: @short(
; CHECK:       load <64 x i32>
define spir_kernel void @short(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, 64
  br i1 %again, label %body, label %end
body:
  %at = add nsw i32 %k, 0
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 16
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; CHECK-LABEL: @forbidden(
; CHECK-NOT:   load <64 x i32>
define spir_kernel void @forbidden(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, 64
  br i1 %again, label %body, label %end
body:
  %at = add i32 %k, 0
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i32 %k, 16
  br label %header, !llvm.loop !0
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
