; Lowered IR carries a version, and one from a later release is refused.
; RUN: esimd-lower %s --passes=record-format -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: sed 's/i32 1}/i32 99}/' %t.ll | not esimd-lower - 2>&1 | FileCheck %s --check-prefix=LATER

; CHECK: !esimd_lower.format = !{!0}
; CHECK: !0 = !{i32 1}
; LATER: <stdin>: error: its GenX IR has format version 99, and this release reads up to 1
define void @f() !sycl_explicit_simd !{} {
  ret void
}
