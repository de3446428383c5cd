; Trips are joined if their blocks are adjacent, and if what is stored is tested to lie apart.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=unroll-loops | FileCheck %s --check-prefix=OFF

; OFF-NOT: load <128 x i32>

; CHECK-LABEL: @adjacent(
; CHECK:       add i32 %n, -112
; CHECK:       load <128 x i32>, {{.*}} align 8
define spir_kernel void @adjacent(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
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
  %next = add nsw i32 %k, 16
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; CHECK-LABEL: @stores(
; CHECK:       guard.{{[0-9]+}}:
; CHECK:       icmp uge i32 {{.*}}, 1152
; CHECK:       store <128 x i32>
define spir_kernel void @stores(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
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
  %to = getelementptr i32, ptr addrspace(1) %q, i64 %index
  store <16 x i32> %more, ptr addrspace(1) %to, align 4
  %next = add nsw i32 %k, 16
  br label %header
end:
  store <16 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; CHECK-LABEL: @gaps(
; CHECK-NOT:   load <32 x i32>
; CHECK-NOT:   load <128 x i32>
define spir_kernel void @gaps(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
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
