; A plain barrier becomes a point at which the kernel returns. LLVM then splits it in two.
; RUN: esimd-run --passes=suspend-at-barriers %s | FileCheck %s
; RUN: esimd-run --passes=suspend-at-barriers,pass-ids,write-entry,pass-item,retarget,optimize,split-at-barriers %s | FileCheck %s --check-prefix=SPLIT
target triple = "spir64-unknown-unknown"
declare void @llvm.genx.barrier()

; CHECK:      store i32 1, ptr addrspace(1) %out
; CHECK:      call spir_func void @esimd.suspend(
; CHECK:      store i32 2, ptr addrspace(1) %out
; SPLIT-NOT:  call {{.*}}@llvm.coro
; SPLIT:      define {{.*}}.resume(
; SPLIT:        store i32 2
define spir_kernel void @kernel(ptr addrspace(1) %out) "VCFunction" {
  store i32 1, ptr addrspace(1) %out
  call void @llvm.genx.barrier()
  store i32 2, ptr addrspace(1) %out
  ret void
}
