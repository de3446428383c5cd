; What cannot run is named, with its kernel.
; RUN: not esimd-run --device=dg2 --passes=check-device %s 2>&1 | FileCheck %s --check-prefix=DEVICE
; RUN: not esimd-run --passes=refuse-unknown-calls %s 2>&1 | FileCheck %s --check-prefix=CALL
; DEVICE: error: in kernel 'kernel': {{.*}} needs double precision, which dg2 lacks
; CALL:   error: in kernel 'kernel': the CPU cannot run a call of 'elsewhere', which is defined nowhere
target triple = "spir64-unknown-unknown"
declare spir_func void @elsewhere(double)

define spir_kernel void @kernel(double %x) "VCFunction" {
  call spir_func void @elsewhere(double %x)
  ret void
}
