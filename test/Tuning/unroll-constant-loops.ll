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

; Two vectors of 3,584 bytes nearly fill the registers of any GPU.
; CHECK-LABEL: @crowded(
; CHECK-NOT:   twin
define spir_kernel void @crowded(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %r) !sycl_explicit_simd !{} {
entry:
  %first = load <896 x i32>, ptr addrspace(1) %q, align 8
  %second = load <896 x i32>, ptr addrspace(1) %r, align 8
  br label %header
header:
  %k = phi i64 [ 0, %entry ], [ %next, %header ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %header ]
  %from = getelementptr i32, ptr addrspace(1) %p, i64 %k
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %more = add <16 x i32> %sum, %block
  %next = add nsw i64 %k, 16
  %again = icmp slt i64 %next, 64
  br i1 %again, label %header, label %end
end:
  store <16 x i32> %more, ptr addrspace(1) %p, align 8
  store <896 x i32> %second, ptr addrspace(1) %q, align 8
  store <896 x i32> %first, ptr addrspace(1) %r, align 8
  ret void
}

; Each round writes all lanes, so nothing is carried to the next.
; CHECK-LABEL: @filled(
; CHECK:       {{^}}twin.
; CHECK-NOT:   %twin.{{.*}} = phi <32 x i32>
define spir_kernel void @filled(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  ; Joining these gives the kernel a twin.
  %beside = getelementptr i8, ptr addrspace(1) %q, i64 64
  store <16 x i32> zeroinitializer, ptr addrspace(1) %q, align 8
  store <16 x i32> zeroinitializer, ptr addrspace(1) %beside, align 8
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %later, %filled ]
  %before = phi <32 x i32> [ zeroinitializer, %entry ], [ %after, %filled ]
  br label %inner
inner:
  %k = phi i16 [ 0, %outer ], [ %next, %inner ]
  %tile = phi <32 x i32> [ %before, %outer ], [ %after, %inner ]
  %row = mul i16 %k, 100
  %from = getelementptr i8, ptr addrspace(1) %p, i16 %row
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %after = call <32 x i32> @llvm.genx.wrregioni.v32i32.v16i32.i16.i1(<32 x i32> %tile, <16 x i32> %block, i32 0, i32 16, i32 2, i16 %k, i32 0, i1 true)
  %next = add i16 %k, 4
  %again = icmp ult i16 %next, 8
  br i1 %again, label %inner, label %filled
filled:
  store <32 x i32> %after, ptr addrspace(1) %q, align 8
  %later = add i32 %round, 1
  %goes_on = icmp ne i32 %later, %n
  br i1 %goes_on, label %outer, label %end
end:
  ret void
}
declare <32 x i32> @llvm.genx.wrregioni.v32i32.v16i32.i16.i1(<32 x i32>, <16 x i32>, i32, i32, i32, i16, i32, i1) memory(none)

; The last 16 lanes are kept.
; CHECK-LABEL: @partly_filled(
; CHECK:       {{^}}twin.
; CHECK:       %twin.{{.*}} = phi <48 x i32>
define spir_kernel void @partly_filled(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) !sycl_explicit_simd !{} {
entry:
  ; Joining these gives the kernel a twin.
  %beside = getelementptr i8, ptr addrspace(1) %q, i64 64
  store <16 x i32> zeroinitializer, ptr addrspace(1) %q, align 8
  store <16 x i32> zeroinitializer, ptr addrspace(1) %beside, align 8
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %later, %filled ]
  %before = phi <48 x i32> [ zeroinitializer, %entry ], [ %after, %filled ]
  br label %inner
inner:
  %k = phi i16 [ 0, %outer ], [ %next, %inner ]
  %tile = phi <48 x i32> [ %before, %outer ], [ %after, %inner ]
  %row = mul i16 %k, 100
  %from = getelementptr i8, ptr addrspace(1) %p, i16 %row
  %block = load <16 x i32>, ptr addrspace(1) %from, align 4
  %after = call <48 x i32> @llvm.genx.wrregioni.v48i32.v16i32.i16.i1(<48 x i32> %tile, <16 x i32> %block, i32 0, i32 16, i32 2, i16 %k, i32 0, i1 true)
  %next = add i16 %k, 4
  %again = icmp ult i16 %next, 8
  br i1 %again, label %inner, label %filled
filled:
  store <48 x i32> %after, ptr addrspace(1) %q, align 8
  %later = add i32 %round, 1
  %goes_on = icmp ne i32 %later, %n
  br i1 %goes_on, label %outer, label %end
end:
  ret void
}
declare <48 x i32> @llvm.genx.wrregioni.v48i32.v16i32.i16.i1(<48 x i32>, <16 x i32>, i32, i32, i32, i16, i32, i1) memory(none)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
