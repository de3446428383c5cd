; A block claims more alignment only behind a test.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=align-blocks | FileCheck %s --check-prefix=OFF

; OFF-NOT: load {{.*}} align 8

; CHECK-LABEL: @even(
; CHECK:       constanti.i32(i32 7)
; CHECK:       load <128 x i32>, {{.*}} align 8
define spir_kernel void @even(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <128 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = add i32 %k, 0
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <128 x i32>, ptr addrspace(1) %from, align 4
  %more = add <128 x i32> %sum, %block
  %next = add nsw i32 %k, 128
  br label %header
end:
  store <128 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; Every other block is misaligned, whatever the pointer.
; CHECK-LABEL: @odd(
; CHECK-NOT:   load {{.*}} align 8
define spir_kernel void @odd(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %header
header:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi <128 x i32> [ zeroinitializer, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %at = add i32 %k, 0
  %index = sext i32 %at to i64
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %block = load <128 x i32>, ptr addrspace(1) %from, align 4
  %more = add <128 x i32> %sum, %block
  %next = add nsw i32 %k, 129
  br label %header
end:
  store <128 x i32> %sum, ptr addrspace(1) %q, align 8
  ret void
}

; CHECK-LABEL: @no_loop(
; CHECK:       call spir_func i1 @esimd.detour.twin.{{[0-9]+}}(ptr addrspace(1) %p)
; CHECK:       store <256 x half> zeroinitializer, ptr addrspace(1) %p, align 2
; CHECK:       store <256 x half> zeroinitializer, ptr addrspace(1) %p, align 8
define spir_kernel void @no_loop(ptr addrspace(1) %p) !sycl_explicit_simd !{} {
  store <256 x half> zeroinitializer, ptr addrspace(1) %p, align 2
  ret void
}
