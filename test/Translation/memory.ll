; A surface is its parameter's position. With --check, a guard's answer is the mask of the message.
; RUN: esimd-run --passes=number-surfaces,lower-memory %s | FileCheck %s
; RUN: esimd-run --check --passes=number-surfaces,lower-memory %s | FileCheck %s --check-prefix=GUARD
target triple = "spir64-unknown-unknown"
declare ptr addrspace(1) @llvm.genx.address.convert.p1.t_spirv.BufferSurfaceINTEL_2(target("spirv.BufferSurfaceINTEL", 2))
declare <4 x i32> @llvm.genx.oword.ld.v4i32(i32, i32, i32)

; CHECK:      %row = call spir_func <4 x i32> @esimd.helper.carry_out.{{[0-9]+}}(i32 %at, i32 1)
; CHECK-NEXT: store <4 x i32> %row, ptr addrspace(1) %out
; GUARD:      [[READ:%.+]] = call spir_func <1 x i1> @esimd.helper._guard
; GUARD:      %row = call spir_func <4 x i32> @esimd.helper.carry_out.{{[0-9]+}}(i32 %at, i32 1, <1 x i1> [[READ]])
; GUARD:      br i1 {{.+}}, label %[[THEN:.+]], label
; GUARD:    [[THEN]]:
; GUARD-NEXT: store <4 x i32> %row, ptr addrspace(1) %out
define spir_kernel void @kernel(ptr addrspace(1) %out, target("spirv.BufferSurfaceINTEL", 2) %in, i32 %at) "VCFunction" {
  %pointer = call ptr addrspace(1) @llvm.genx.address.convert.p1.t_spirv.BufferSurfaceINTEL_2(target("spirv.BufferSurfaceINTEL", 2) %in)
  %surface = ptrtoint ptr addrspace(1) %pointer to i32
  %row = call <4 x i32> @llvm.genx.oword.ld.v4i32(i32 0, i32 %surface, i32 %at)
  store <4 x i32> %row, ptr addrspace(1) %out
  ret void
}
