; A loop that polls calls the C, and once more when it is left. So do a barrier and a failed assertion, but no loop that counts.
; RUN: esimd-run --passes=pause-spin-loops,lower-synchronization,report-assertions %s | FileCheck %s
target triple = "spir64-unknown-unknown"
declare void @llvm.genx.barrier()
declare void @llvm.genx.fence(i8)
declare spir_func void @__assert_fail(ptr, ptr, i32, ptr)

; CHECK:      poll:
; CHECK-NEXT:   call spir_func void @esimd.helper.call_layer
; CHECK:      count:
; CHECK-NEXT:   phi
; CHECK-NEXT:   call spir_func void @esimd.helper.call_layer.1()
; CHECK-NEXT:   atomicrmw
; CHECK:      end:
; CHECK-NEXT:   fence acq_rel
; CHECK-NEXT:   call spir_func void @esimd.helper._pass_barriers
; CHECK:        call void %{{.+}}, ptr null, ptr null, i32 12)
; CHECK-NEXT:   ret void
define spir_kernel void @kernel(ptr addrspace(1) %flag) "VCFunction" {
start:
  br label %poll
poll:
  %seen = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  %is_down = icmp eq i32 %seen, 0
  br i1 %is_down, label %poll, label %count
count:
  %round = phi i32 [ 0, %poll ], [ %next, %count ]
  %old = atomicrmw add ptr addrspace(1) %flag, i32 1 monotonic
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, 9
  br i1 %again, label %count, label %end
end:
  call void @llvm.genx.fence(i8 33)
  call void @llvm.genx.barrier()
  call spir_func void @__assert_fail(ptr null, ptr null, i32 12, ptr null)
  unreachable
}
