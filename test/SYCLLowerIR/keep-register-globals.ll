; Accesses to a register global are neither merged nor dropped, even when its address comes through memory.
; RUN: esimd-lower %s | FileCheck %s

%simd = type { <8 x i32> }
@register = global %simd zeroinitializer "genx_volatile"
declare void @_Z14__esimd_vstoreIiLi8EEvv(ptr addrspace(4), <8 x i32>)
declare <8 x i32> @_Z13__esimd_vloadIiLi8EEvv(ptr addrspace(4))

; CHECK-LABEL: define <8 x i32> @f(
; CHECK-NEXT:    call void @llvm.genx.vstore.v8i32.p0(<8 x i32> %a, ptr {{.*}}@register)
; CHECK-NEXT:    call void @llvm.genx.vstore.v8i32.p0(<8 x i32> %b, ptr {{.*}}@register)
; CHECK-NEXT:    [[V:%.+]] = call <8 x i32> @llvm.genx.vload.v8i32.p0(ptr {{.*}}@register)
; CHECK-NEXT:    ret <8 x i32> [[V]]
define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) !sycl_explicit_simd !{} {
  %view = alloca ptr addrspace(4)
  %local = alloca %simd
  %generic = addrspacecast ptr %local to ptr addrspace(4)
  store ptr addrspace(4) addrspacecast (ptr @register to ptr addrspace(4)), ptr %view
  %p = load ptr addrspace(4), ptr %view
  call void @_Z14__esimd_vstoreIiLi8EEvv(ptr addrspace(4) %p, <8 x i32> %a)
  call void @_Z14__esimd_vstoreIiLi8EEvv(ptr addrspace(4) %p, <8 x i32> %b)
  %v = call <8 x i32> @_Z13__esimd_vloadIiLi8EEvv(ptr addrspace(4) %p)
  call void @_Z14__esimd_vstoreIiLi8EEvv(ptr addrspace(4) %generic, <8 x i32> %v)
  %r = call <8 x i32> @_Z13__esimd_vloadIiLi8EEvv(ptr addrspace(4) %generic)
  ret <8 x i32> %r
}
