; What a device lacks is an error that names the kernel, the line and the feature.
; RUN: esimd-lower %s --device=pvc -o %t.ll
; RUN: not esimd-lower %s --device=dg2 2>&1 | FileCheck %s
; RUN: not esimd-lower %t.ll --device=dg2 2>&1 | FileCheck %s

; CHECK:      error: in kernel 'Sum' at sum.cpp:12: 'fadd' needs double precision, which dg2 lacks
; CHECK-NEXT: note: use float, also in constants; available on: pvc, mtl, arl-h, bmg
define spir_kernel void @_ZTS3Sum(ptr addrspace(1) %p, double %x) !dbg !3 !sycl_explicit_simd !{} {
  %sum = fadd double %x, 1.0, !dbg !4
  store double %sum, ptr addrspace(1) %p
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sum.cpp", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "Sum", file: !1, line: 3, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 7, scope: !5, inlinedAt: !7)
!5 = distinct !DISubprogram(name: "operator+", file: !6, line: 5, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DIFile(filename: "/opt/dpcpp/include/sycl/ext/intel/esimd/simd.hpp", directory: "/src")
!7 = !DILocation(line: 12, scope: !3)
