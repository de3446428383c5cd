; The ordinary side keeps its calls, attributes, assumptions and builtins. A shared variable stays one variable.
; RUN: esimd-lower %s -o %t.ll
; RUN: FileCheck %s --check-prefix=ORDINARY < %t.ll
; RUN: FileCheck %s --check-prefix=VECTOR < %t.ll
; RUN: esimd-lower %t.ll | diff %t.ll -

@__spirv_BuiltInSubgroupSize = external addrspace(1) constant i32
; ORDINARY: @total = internal addrspace(1) global i32 0
@total = internal addrspace(1) global i32 0

; ORDINARY:      ; Function Attrs: noinline optnone
; ORDINARY-NEXT: define linkonce_odr void @shared(i1 %c)
; ORDINARY-NEXT:   %size = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize
; ORDINARY-NEXT:   call void @llvm.assume(i1 %c)
; ORDINARY-NEXT:   store i32 %size, ptr addrspace(1) @total,
define linkonce_odr void @shared(i1 %c) noinline optnone {
  %size = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize
  call void @llvm.assume(i1 %c)
  store i32 %size, ptr addrspace(1) @total
  ret void
}

; ORDINARY:      define spir_kernel void @ordinary(i1 %c) {
; ORDINARY-NEXT:   call void @shared(i1 %c)
define spir_kernel void @ordinary(i1 %c) {
  call void @shared(i1 %c)
  ret void
}

; VECTOR:      define spir_kernel void @vector(i1 %c)
; VECTOR-NEXT:   store i32 1, ptr addrspace(1) @total,
; VECTOR:      !genx.kernels = !{!{{[0-9]+}}}
define spir_kernel void @vector(i1 %c) !sycl_explicit_simd !{} {
  call void @shared(i1 %c)
  ret void
}
