; Each work-item follows its own script of (operation, operand) pairs. test_random_races.py numbers the
; operations, and for one kernel removes the lines that order single work-items.
target triple = "spir64-unknown-unknown"

declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare void @llvm.genx.barrier()
declare void @llvm.genx.fence(i8)
declare void @llvm.genx.nbarrier.arrive(i8, i8, i8, i8)
declare void @llvm.genx.nbarrier(i8, i8, i8)

define spir_kernel void @scripted(ptr addrspace(1) %scripts, i64 %length, ptr addrspace(1) %data,
                                  ptr addrspace(1) %flags, ptr addrspace(1) %seen) "VCFunction" "VCSLMSize"="64"
                                  "VCNamedBarrierCount"="16" {
entry:
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %first = mul i64 %id, %length
  %end = add i64 %first, %length
  br label %fetch

fetch:
  %step = phi i64 [ %first, %entry ], [ %following, %next ]
  %operation.at = getelementptr [2 x i32], ptr addrspace(1) %scripts, i64 %step, i32 0
  %operand.at = getelementptr [2 x i32], ptr addrspace(1) %scripts, i64 %step, i32 1
  %operation = load i32, ptr addrspace(1) %operation.at
  %operand = load i32, ptr addrspace(1) %operand.at
  %global = getelementptr i8, ptr addrspace(1) %data, i32 %operand
  %local = inttoptr i32 %operand to ptr addrspace(3)
  %flag = getelementptr i32, ptr addrspace(1) %flags, i32 %operand
  %result = getelementptr i32, ptr addrspace(1) %seen, i64 %step
  switch i32 %operation, label %next [
    i32 1, label %read
    i32 2, label %write
    i32 3, label %update
    i32 4, label %read.slm
    i32 5, label %write.slm
    i32 6, label %barrier
    i32 7, label %raise
    i32 8, label %poll
    i32 9, label %meet
    i32 10, label %read.block
    i32 11, label %write.block
  ]

read:
  %word = load i32, ptr addrspace(1) %global, align 1
  store i32 %word, ptr addrspace(1) %result
  br label %next
write:
  store i16 1, ptr addrspace(1) %global, align 1
  br label %next
read.block:
  %block = load <8 x i32>, ptr addrspace(1) %global, align 1
  %lane = extractelement <8 x i32> %block, i32 0
  store i32 %lane, ptr addrspace(1) %result
  br label %next
write.block:
  store <4 x i32> zeroinitializer, ptr addrspace(1) %global, align 1
  br label %next
update:
  %unused = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
  br label %next
read.slm:
  %shared = load i32, ptr addrspace(3) %local, align 1
  store i32 %shared, ptr addrspace(1) %result
  br label %next
write.slm:
  store i16 1, ptr addrspace(3) %local, align 1
  br label %next
barrier:
  call void @llvm.genx.barrier()
  br label %next
raise:
  call void @llvm.genx.fence(i8 1) ; pairs
  store atomic i32 1, ptr addrspace(1) %flag monotonic, align 4
  br label %next
poll:
  %raised = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  store i32 %raised, ptr addrspace(1) %result
  br label %next
meet:
  %number = trunc i32 %operand to i8
  call void @llvm.genx.fence(i8 1) ; pairs
  call void @llvm.genx.nbarrier.arrive(i8 %number, i8 0, i8 2, i8 2) ; pairs
  call void @llvm.genx.nbarrier(i8 0, i8 %number, i8 0) ; pairs
  br label %next

next:
  %following = add i64 %step, 1
  %done = icmp eq i64 %following, %end
  br i1 %done, label %exit, label %fetch
exit:
  ret void
}
