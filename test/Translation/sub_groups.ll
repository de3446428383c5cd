; The first work-item of a sub-group gathers the values of all, calls the function, and shares its result.
; RUN: esimd-run --passes=call-simd-functions %s | FileCheck %s
; RUN: esimd-run --passes=call-simd-functions,lower-group-operations %s | FileCheck %s --check-prefix=MET
target triple = "spir64-unknown-unknown"
declare spir_func i32 @__builtin_invoke_simd(ptr, i32)

define spir_func <16 x i32> @square(<16 x i32> %lanes) "VCFunction" {
  %squares = mul <16 x i32> %lanes, %lanes
  ret <16 x i32> %squares
}

; CHECK-LABEL: @kernel(
; CHECK:         [[ALL:%.+]] = call spir_func <16 x i32> @{{.*}}SubgroupGatherLanes{{.*}}(i32 %own)
; CHECK:         br i1
; CHECK:         mul <16 x i32> [[ALL]], [[ALL]]
; CHECK:         call spir_func <16 x i32> @{{.*}}SubgroupShuffleINTEL
; CHECK-NEXT:    %result = extractelement <16 x i32>
; MET-LABEL:   @kernel(
; MET-NOT:       call {{.*}}SubgroupShuffleINTEL
; MET:           call spir_func <16 x i32> @esimd.helper.
define spir_kernel void @kernel(ptr addrspace(1) %out, i32 %own) {
  %result = call spir_func i32 @__builtin_invoke_simd(ptr @square, i32 %own)
  store i32 %result, ptr addrspace(1) %out
  ret void
}
