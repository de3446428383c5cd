; A work-group variable follows the kernel's own SLM, a private one is on the stack, and a shared one is the launch's.
; RUN: esimd-run --passes=lower-volatile-accesses,lay-out-slm,place-group-variables,place-variables,rebase-slm %s | FileCheck %s
target triple = "spir64-unknown-unknown"
@of_group = internal addrspace(3) global i32 undef
@private = internal global <2 x i32> <i32 5, i32 6>
@shared = addrspace(1) global i32 0
declare <2 x i32> @llvm.genx.vload.v2i32.p0(ptr)

; CHECK-LABEL: @kernel(
; CHECK:         [[COPY:%.+]] = alloca <2 x i32>
; CHECK:         store <2 x i32> <i32 5, i32 6>, ptr [[COPY]]
; CHECK:         [[SHARED:%.+]] = addrspacecast ptr {{.+}} to ptr addrspace(1)
; CHECK:         [[OFFSET:%.+]] = inttoptr i64 32 to ptr addrspace(3)
; CHECK:         %pair = load <2 x i32>, ptr [[COPY]]
; CHECK:         ptrtoint ptr addrspace(3) [[OFFSET]] to i64
; CHECK:         [[ADDRESS:%.+]] = addrspacecast ptr {{.+}} to ptr addrspace(3)
; CHECK-NEXT:    %number = load i32, ptr addrspace(3) [[ADDRESS]]
; CHECK-NEXT:    store i32 %number, ptr addrspace(1) [[SHARED]]
define spir_kernel void @kernel() "VCFunction" "VCSLMSize"="20" {
  %pair = call <2 x i32> @llvm.genx.vload.v2i32.p0(ptr @private)
  %number = load i32, ptr addrspace(3) @of_group
  store i32 %number, ptr addrspace(1) @shared
  ret void
}
