; What only ordinary kernels need.
; RUN: esimd-run --check --passes=resolve-generic-pointers,expand-library-accesses %s | FileCheck %s --check-prefix=LIBRARY
; RUN: esimd-run --check --passes=keep-lanes-in-step,choose-sub-group-size %s | FileCheck %s --check-prefix=STEP
; RUN: esimd-run --check --passes=share-out-matrices %s | FileCheck %s --check-prefix=MATRIX
target triple = "spir64-unknown-unknown"
declare spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPU3AS4ci(ptr addrspace(4), i32)
declare spir_func i32 @_Z35__spirv_SubgroupBlockReadINTEL_RintPU3AS1Kj(ptr addrspace(1))
declare spir_func void @_Z22__spirv_ControlBarrieriii(i32, i32, i32)
declare i64 @llvm.experimental.matrix.wi.slice.length.v128f32(<128 x float>, i32, i32, metadata, metadata)

; LIBRARY-LABEL: @kernel(
; LIBRARY:         call {{.*}}SubgroupJoinLanes
; LIBRARY:         load i32, ptr addrspace(1)
; LIBRARY:         store ptr addrspace(3) null
; STEP-LABEL:    @kernel(
; STEP:            store i32 %block
; STEP-NEXT:       %same = load
; STEP-NEXT:       call {{.*}}SubgroupStepLanes
; STEP-NEXT:       %other = load
; STEP-NEXT:       call {{.*}}ControlBarrier
; STEP-NEXT:       store i32 %other
; MATRIX-LABEL:  @kernel(
; MATRIX:          store i64 8,
define spir_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(3) %tile, i64 %id) !intel_reqd_sub_group_size !0 {
  %block = call spir_func i32 @_Z35__spirv_SubgroupBlockReadINTEL_RintPU3AS1Kj(ptr addrspace(1) %in)
  %own = getelementptr i32, ptr addrspace(3) %tile, i64 %id
  store i32 %block, ptr addrspace(3) %own
  %same = load i32, ptr addrspace(3) %own
  %other = load i32, ptr addrspace(3) %tile
  call spir_func void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 272)
  store i32 %other, ptr addrspace(3) %own
  %generic = addrspacecast ptr addrspace(1) %in to ptr addrspace(4)
  %local = call spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPU3AS4ci(ptr addrspace(4) %generic, i32 4)
  store ptr addrspace(3) %local, ptr addrspace(1) %out
  %share = call i64 @llvm.experimental.matrix.wi.slice.length.v128f32(<128 x float> poison, i32 8, i32 16, metadata !"", metadata !"")
  store i64 %share, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 16}
