; No copy is left for the back end to make a loop of bytes.
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops | FileCheck %s
; RUN: esimd-lower %s --passes=tune-kernels --no-tuning=fast-loops --no-tuning=copy-blocks | FileCheck %s --check-prefix=OFF

; OFF-NOT: dummy.mov

; CHECK-LABEL: @to_private(
; CHECK:       call void @llvm.genx.dummy.mov
; CHECK-NEXT:  store <256 x float>
define spir_kernel void @to_private(ptr addrspace(1) %p, i64 %n) !sycl_explicit_simd !{} {
entry:
  %array = alloca [32 x <256 x float>]
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr <256 x float>, ptr addrspace(1) %p, i64 %k
  %to = getelementptr <256 x float>, ptr %array, i64 %k
  %block = load <256 x float>, ptr addrspace(1) %from, align 4
  store <256 x float> %block, ptr %to
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The block is the largest that divides the size.
; CHECK-LABEL: @cleared(
; CHECK:       @esimd.helper._by_blocks
; CHECK:       define {{.*}} @esimd.helper._by_blocks
; CHECK:       store <8 x i32> splat (i32 16843009), ptr addrspace(1) {{.*}}, align 4
define spir_kernel void @cleared(ptr addrspace(1) %p, i64 %n) !sycl_explicit_simd !{} {
  %size = mul i64 %n, 96
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 4 %p, i8 1, i64 %size, i1 false)
  ret void
}
