; The entry counts the ids of dimension 0 up. A long chain of arithmetic gets a body for eight work-items.
; RUN: esimd-run --passes=replace-id-variables,pass-ids,interleave-work-items %s | FileCheck %s --check-prefix=EIGHT
; RUN: esimd-run --passes=replace-id-variables,pass-ids,read-ids,write-entry,pass-item,retarget,optimize %s | FileCheck %s
target triple = "spir64-unknown-unknown"
@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>

; EIGHT-LABEL:   define {{.*}} @esimd.together(
; EIGHT-COUNT-8:   fmul <8 x float>
; CHECK:        target triple = "x86_64
; CHECK-NOT:    spir
; CHECK:        define void @esimd_run(i64 {{.+}}, ptr {{.+}})
; CHECK:          fmul <8 x float>
; CHECK-NOT:    spir
define spir_kernel void @kernel(ptr addrspace(1) %data, i32 %steps) "VCFunction" {
start:
  %id = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId
  %row = getelementptr <8 x float>, ptr addrspace(1) %data, i64 %id
  %first = load <8 x float>, ptr addrspace(1) %row
  br label %loop
loop:
  %step = phi i32 [ 0, %start ], [ %next, %loop ]
  %value = phi <8 x float> [ %first, %start ], [ %square, %loop ]
  %square = fmul <8 x float> %value, %value
  %next = add i32 %step, 1
  %again = icmp ult i32 %next, %steps
  br i1 %again, label %loop, label %end
end:
  store <8 x float> %square, ptr addrspace(1) %row
  ret void
}
