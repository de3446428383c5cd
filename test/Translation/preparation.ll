; Calls are inlined, a SIMT function becomes a loop, and promises that would change results or hide bugs go.
; RUN: esimd-run --passes=loop-over-lanes,inline-calls,drop-hints %s | FileCheck %s
target triple = "spir64-unknown-unknown"
declare i32 @llvm.genx.lane.id()

define spir_func void @each(ptr addrspace(1) %out, float %x) noinline "VCSIMTCall"="8" {
  %lane = call i32 @llvm.genx.lane.id()
  %place = getelementptr float, ptr addrspace(1) %out, i32 %lane
  %third = fdiv fast float %x, 3.0
  store float %third, ptr addrspace(1) %place
  ret void
}

; CHECK-NOT:   @each
; CHECK-LABEL: define spir_kernel void @kernel(ptr addrspace(1) %out, float %x)
; CHECK:         [[LANE:%.+]] = phi i32 [ 0,
; CHECK:         getelementptr float, ptr addrspace(1) %out, i32 [[LANE]]
; CHECK-NEXT:    fdiv float %x, 3.0
; CHECK:         icmp ult i32 {{.+}}, 8
define spir_kernel void @kernel(ptr addrspace(1) align 64 %out, float %x) "VCFunction" {
  call spir_func void @each(ptr addrspace(1) %out, float %x)
  ret void
}
