; Each workaround finds its instruction, and spares one that is safe. test/workarounds runs the results.
; RUN: esimd-lower %s --passes=work-around-defects | FileCheck %s
; RUN: esimd-lower %s --passes=work-around-defects --device=pvc --no-workaround=load-inside-access,mask-offset \
; RUN:   --no-workaround=phi-copy-order,result-in-place,local-copy-alignment | FileCheck %s --check-prefix=NONE

; pvc needs neither of the others.
; NONE-NOT: esimd.detour

; CHECK-LABEL: @loads
; CHECK-NEXT:  %whole = load <16 x i32>, ptr addrspace(1) %p
; CHECK-NEXT:  %next = getelementptr
; CHECK-NEXT:  %part = call spir_func <4 x i32> @[[VOLATILE:esimd.detour.[0-9]+]](ptr addrspace(1) %next)
; CHECK-NEXT:  %elsewhere = load <4 x i32>, ptr addrspace(1) %q
define void @loads(ptr addrspace(1) %p, ptr addrspace(1) %q, i64 %i) !sycl_explicit_simd !{} {
  %whole = load <16 x i32>, ptr addrspace(1) %p, align 4
  %next = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %part = load <4 x i32>, ptr addrspace(1) %next, align 4
  %elsewhere = load <4 x i32>, ptr addrspace(1) %q, align 4
  ret void
}

; No lane is written twice.
; CHECK-LABEL: @fills(
; CHECK:       %chosen = select
define void @fills(<16 x i1> %mask, <16 x i32> %a, <16 x i32> %b, ptr addrspace(1) %p) !sycl_explicit_simd !{} {
entry:
  br label %loop
loop:
  %k = phi i16 [ 0, %entry ], [ %next, %loop ]
  %tile = phi <128 x i32> [ undef, %entry ], [ %both, %loop ]
  %chosen = select <16 x i1> %mask, <16 x i32> %a, <16 x i32> %b
  %at = shl i16 %k, 7
  %even = call <128 x i32> @llvm.genx.wrregioni.v128i32.v16i32.i16.i1(<128 x i32> %tile, <16 x i32> %chosen, i32 0, i32 16, i32 2, i16 %at, i32 0, i1 true)
  %beside = add i16 %at, 4
  %both = call <128 x i32> @llvm.genx.wrregioni.v128i32.v16i32.i16.i1(<128 x i32> %even, <16 x i32> %a, i32 0, i32 16, i32 2, i16 %beside, i32 0, i1 true)
  %next = add i16 %k, 1
  %again = icmp ult i16 %next, 3
  br i1 %again, label %loop, label %end
end:
  store <128 x i32> %both, ptr addrspace(1) %p
  ret void
}

; The second write reaches the first lanes of another trip.
; CHECK-LABEL: @overwrites(
; CHECK:       %chosen = call spir_func <16 x i32> @esimd.detour
define void @overwrites(<16 x i1> %mask, <16 x i32> %a, <16 x i32> %b, ptr addrspace(1) %p) !sycl_explicit_simd !{} {
entry:
  br label %loop
loop:
  %k = phi i16 [ 0, %entry ], [ %next, %loop ]
  %tile = phi <128 x i32> [ undef, %entry ], [ %both, %loop ]
  %chosen = select <16 x i1> %mask, <16 x i32> %a, <16 x i32> %b
  %at = shl i16 %k, 7
  %even = call <128 x i32> @llvm.genx.wrregioni.v128i32.v16i32.i16.i1(<128 x i32> %tile, <16 x i32> %chosen, i32 0, i32 16, i32 2, i16 %at, i32 0, i1 true)
  %beside = add i16 %at, 40
  %both = call <128 x i32> @llvm.genx.wrregioni.v128i32.v16i32.i16.i1(<128 x i32> %even, <16 x i32> %a, i32 0, i32 16, i32 2, i16 %beside, i32 0, i1 true)
  %next = add i16 %k, 1
  %again = icmp ult i16 %next, 3
  br i1 %again, label %loop, label %end
end:
  store <128 x i32> %both, ptr addrspace(1) %p
  ret void
}

declare <128 x i32> @llvm.genx.wrregioni.v128i32.v16i32.i16.i1(<128 x i32>, <16 x i32>, i32, i32, i32, i16, i32, i1)

; CHECK-LABEL: @merges
; CHECK-NEXT:  %late = call spir_func <16 x i32> @esimd.detour
; CHECK-NEXT:  %early = select
define i32 @merges(<16 x i1> %mask, <16 x i32> %a, <16 x i32> %b) !sycl_explicit_simd !{} {
  %late = select <16 x i1> %mask, <16 x i32> %a, <16 x i32> %b
  %early = select <16 x i1> %mask, <16 x i32> %b, <16 x i32> %a
  %x = extractelement <16 x i32> %late, i32 13
  %y = extractelement <16 x i32> %early, i32 2
  %sum = add i32 %x, %y
  ret i32 %sum
}

; CHECK-LABEL: @offsets
; CHECK:       %down = call spir_func i32 @esimd.detour
; CHECK-NEXT:  %up = load i32
define void @offsets(i32 %x) !sycl_explicit_simd !{} {
  %falling = sub i32 192, %x
  %rising = sub i32 %x, 192
  %p = inttoptr i32 %falling to ptr addrspace(3)
  %q = inttoptr i32 %rising to ptr addrspace(3)
  %down = load i32, ptr addrspace(3) %p, align 4
  %up = load i32, ptr addrspace(3) %q, align 4
  ret void
}

; CHECK-LABEL: @claims
; CHECK:       call spir_func void @esimd.detour.{{[0-9]+}}(ptr addrspace(3) %p)
; CHECK-NEXT:  store <16 x i32> zeroinitializer, ptr addrspace(3) %q, align 16
define void @claims(i32 %x) !sycl_explicit_simd !{} {
  %proven = shl i32 %x, 6
  %p = inttoptr i32 %x to ptr addrspace(3)
  %q = inttoptr i32 %proven to ptr addrspace(3)
  store <16 x i32> zeroinitializer, ptr addrspace(3) %p, align 16
  store <16 x i32> zeroinitializer, ptr addrspace(3) %q, align 16
  ret void
}

; CHECK-LABEL: @previous
; CHECK:       %now = phi i32 [ %a, %entry ], [ %next, %loop ]
; CHECK-NEXT:  %before = phi i32 [ %b, %entry ], [ [[COPY:%.+]], %loop ]
; CHECK:       [[COPY]] = call spir_func i32 @esimd.detour.{{[0-9]+}}(i32 %now)
define i32 @previous(i32 %a, i32 %b) !sycl_explicit_simd !{} {
entry:
  br label %loop
loop:
  %now = phi i32 [ %a, %entry ], [ %next, %loop ]
  %before = phi i32 [ %b, %entry ], [ %now, %loop ]
  %next = add i32 %now, %before
  %done = icmp ugt i32 %next, 100
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @roots
; CHECK-NEXT:  %single = call spir_func <8 x float> @esimd.detour
; CHECK-NEXT:  %double = call <8 x double> @llvm.genx.ieee.sqrt
define <8 x double> @roots(<8 x float> %x, <8 x double> %y) !sycl_explicit_simd !{} {
  %single = call <8 x float> @llvm.genx.ieee.sqrt.v8f32(<8 x float> %x)
  %double = call <8 x double> @llvm.genx.ieee.sqrt.v8f64(<8 x double> %y)
  ret <8 x double> %double
}

declare <8 x float> @llvm.genx.ieee.sqrt.v8f32(<8 x float>)
declare <8 x double> @llvm.genx.ieee.sqrt.v8f64(<8 x double>)

; A detour keeps the instruction on a path that is never taken.
; CHECK:       define internal spir_func <4 x i32> @[[VOLATILE]](ptr addrspace(1) %0)
; CHECK-NEXT:  br i1 true, label
; CHECK:       load volatile <4 x i32>, ptr addrspace(1) %0, align 4
; CHECK:       load <4 x i32>, ptr addrspace(1) %0, align 4
