; For a debugger, each new value of a variable is stored in one place. Otherwise its records go.
; RUN: esimd-run --debug --passes=keep-variables %s | FileCheck %s
; RUN: esimd-run --passes=keep-variables %s | FileCheck %s --check-prefix=PLAIN
target triple = "spir64-unknown-unknown"

; CHECK: [[HOME:%.+]] = alloca [4 x i8]
; CHECK: #dbg_declare(ptr [[HOME]],
; CHECK: store i32 %first,
; CHECK: store i32 %second,
; PLAIN:      define
; PLAIN-NEXT: %second = add
; PLAIN-NEXT: ret void
define spir_kernel void @kernel(i32 %first) "VCFunction" !dbg !3 {
    #dbg_value(i32 %first, !4, !DIExpression(), !5)
  %second = add i32 %first, 1, !dbg !5
    #dbg_value(i32 %second, !4, !DIExpression(), !5)
  ret void, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "count.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "kernel", file: !1, line: 1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "count", scope: !3, file: !1, line: 2, type: !6)
!5 = !DILocation(line: 2, scope: !3)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DISubroutineType(types: !{})
