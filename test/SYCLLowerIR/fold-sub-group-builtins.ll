; A vector thread is a sub-group of one. The other ids are left to the back end.
; RUN: esimd-lower %s --passes=fold-sub-group-builtins,clean-up | FileCheck %s

@__spirv_BuiltInSubgroupLocalInvocationId = external addrspace(1) constant i32
@__spirv_BuiltInSubgroupSize = external addrspace(1) constant i32
@__spirv_BuiltInSubgroupMaxSize = external addrspace(1) constant i32
@__spirv_BuiltInSubgroupId = external addrspace(1) constant i32
declare void @use(i32, i32, i32, i32)

; CHECK:      %id = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupId
; CHECK-NEXT: call void @use(i32 0, i32 1, i32 1, i32 %id)
define void @f() !sycl_explicit_simd !{} {
  %lane = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupLocalInvocationId
  %size = load i32, ptr addrspace(4) addrspacecast (ptr addrspace(1) @__spirv_BuiltInSubgroupSize to ptr addrspace(4))
  %most = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupMaxSize
  %id = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupId
  call void @use(i32 %lane, i32 %size, i32 %most, i32 %id)
  ret void
}
