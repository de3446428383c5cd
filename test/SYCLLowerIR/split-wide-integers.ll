; RUN: esimd-lower %s --passes=split-wide-integers --device=dg2 | FileCheck %s
; RUN: esimd-lower %s --passes=split-wide-integers --device=bmg | FileCheck %s --check-prefix=NATIVE

; NATIVE-NOT: <2 x i32>

; An index of 16 bits has no high half, even in bytes.
; CHECK-LABEL: @short_index
; CHECK:       [[LOW:%.+]] = shl i32 %{{.+}}, 2
; CHECK-NEXT:  [[PAIR:%.+]] = insertelement <2 x i32> poison, i32 [[LOW]], i32 0
; CHECK-NEXT:  insertelement <2 x i32> [[PAIR]], i32 0, i32 1
; CHECK:       %q = getelementptr i8, ptr addrspace(1) %p
define ptr addrspace(1) @short_index(ptr addrspace(1) %p, i16 %i) !sycl_explicit_simd !{} {
  %wide = zext i16 %i to i64
  %q = getelementptr float, ptr addrspace(1) %p, i64 %wide
  ret ptr addrspace(1) %q
}

; CHECK-LABEL: @signed_index
; CHECK:       [[HIGH:%.+]] = ashr i32 %{{.+}}, 30
; CHECK:       insertelement <2 x i32> %{{.+}}, i32 [[HIGH]], i32 1
define ptr addrspace(1) @signed_index(ptr addrspace(1) %p, i32 %i) !sycl_explicit_simd !{} {
  %wide = sext i32 %i to i64
  %q = getelementptr float, ptr addrspace(1) %p, i64 %wide
  ret ptr addrspace(1) %q
}

; CHECK-LABEL: @private_array
; CHECK:       %q = getelementptr float, ptr addrspace(4) %generic, i64 %i
define float @private_array(i64 %i) !sycl_explicit_simd !{} {
  %array = alloca [8 x float]
  %generic = addrspacecast ptr %array to ptr addrspace(4)
  %q = getelementptr float, ptr addrspace(4) %generic, i64 %i
  %value = load float, ptr addrspace(4) %q
  ret float %value
}

; CHECK-LABEL: @sizes
; CHECK:       [[TIE:%.+]] = icmp eq i32
; CHECK-NEXT:  [[A:%.+]] = select i1 [[TIE]]
; CHECK-NEXT:  [[B:%.+]] = select i1 [[TIE]]
; CHECK-NEXT:  %unsigned = icmp ult i32 [[A]], [[B]]
; CHECK-NEXT:  %signed = icmp slt i64 %a, %b
define i1 @sizes(i64 %a, i64 %b) !sycl_explicit_simd !{} {
  %unsigned = icmp ult i64 %a, %b
  %signed = icmp slt i64 %a, %b
  %both = and i1 %unsigned, %signed
  ret i1 %both
}
