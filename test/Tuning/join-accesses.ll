; Blocks are joined only if nothing between them may touch their bytes, and only as far as their alignment is relied on.
; RUN: esimd-lower %s --passes=tune-kernels | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=join-accesses | FileCheck %s --check-prefix=OFF

; OFF-NOT: load <32 x i32>

; CHECK-LABEL: @adjacent(
; CHECK:       twin.
; CHECK:       load <32 x i32>
; CHECK:       store <32 x i32>
define spir_kernel void @adjacent(ptr addrspace(1) %p, ptr addrspace(1) %q) !sycl_explicit_simd !{} {
  %p1 = getelementptr i8, ptr addrspace(1) %p, i64 64
  %q1 = getelementptr i8, ptr addrspace(1) %q, i64 64
  %b = load <16 x i32>, ptr addrspace(1) %p1, align 4
  %a = load <16 x i32>, ptr addrspace(1) %p, align 4
  store <16 x i32> %a, ptr addrspace(1) %q, align 4
  store <16 x i32> %b, ptr addrspace(1) %q1, align 4
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT:   twin.
define spir_kernel void @may_overlap(ptr addrspace(1) %p, ptr addrspace(1) %q) !sycl_explicit_simd !{} {
  %p1 = getelementptr i8, ptr addrspace(1) %p, i64 64
  %q1 = getelementptr i8, ptr addrspace(1) %q, i64 64
  %a = load <16 x i32>, ptr addrspace(1) %p, align 4
  store <16 x i32> %a, ptr addrspace(1) %q, align 4
  %b = load <16 x i32>, ptr addrspace(1) %p1, align 4
  store <16 x i32> %b, ptr addrspace(1) %q1, align 4
  ret void
}

; CHECK-LABEL: @overlaps_by_a_byte(
; CHECK-NOT:   twin.
define spir_kernel void @overlaps_by_a_byte(ptr addrspace(1) %p, ptr addrspace(1) %q) !sycl_explicit_simd !{} {
  %p1 = getelementptr i8, ptr addrspace(1) %p, i64 64
  %last = getelementptr i8, ptr addrspace(1) %p, i64 127
  %a = load <16 x i32>, ptr addrspace(1) %p, align 4
  store i8 0, ptr addrspace(1) %last, align 1
  %b = load <16 x i32>, ptr addrspace(1) %p1, align 4
  %sum = add <16 x i32> %a, %b
  store <16 x i32> %sum, ptr addrspace(1) %q, align 4
  ret void
}

; CHECK-LABEL: @conditional(
; CHECK-NOT:   twin.
define spir_kernel void @conditional(ptr addrspace(1) %p, i32 %more) !sycl_explicit_simd !{} {
entry:
  store <16 x i32> zeroinitializer, ptr addrspace(1) %p, align 4
  %is_wanted = icmp ne i32 %more, 0
  br i1 %is_wanted, label %then, label %end
then:
  %p1 = getelementptr i8, ptr addrspace(1) %p, i64 64
  store <16 x i32> zeroinitializer, ptr addrspace(1) %p1, align 4
  br label %end
end:
  ret void
}

; The headers claim 16 bytes for these, and programs work without.
; CHECK-LABEL: @claimed(
; CHECK-NOT:   twin.
; CHECK:       {{^[}]}}
define spir_kernel void @claimed(ptr addrspace(1) %p) !sycl_explicit_simd !{} {
  %p1 = getelementptr i8, ptr addrspace(1) %p, i64 2
  store <1 x half> zeroinitializer, ptr addrspace(1) %p, align 16
  store <1 x half> zeroinitializer, ptr addrspace(1) %p1, align 16
  ret void
}
