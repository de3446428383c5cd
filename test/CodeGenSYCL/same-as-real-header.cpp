// The slim header and the real one give the same kernel signatures, accessor flags and parameter descriptors.

// RUN: %icpx -fsycl -fsycl-device-only -isystem %include -DSLIM -Xclang -disable-llvm-passes \
// RUN:   -Xclang -fsycl-int-header=%t.slim.h %s -o %t.slim.bc
// RUN: %icpx -fsycl -fsycl-device-only -Xclang -disable-llvm-passes -Xclang -fsycl-int-header=%t.real.h %s -o %t.real.bc
// RUN: %python %S/Inputs/print_ir.py --signatures %t.slim.bc > %t.slim
// RUN: %python %S/Inputs/print_ir.py --signatures %t.real.bc > %t.real
// RUN: grep kind_ %t.slim.h >> %t.slim
// RUN: grep kind_ %t.real.h >> %t.real
// RUN: diff %t.slim %t.real
// RUN: FileCheck %s < %t.real

#ifdef SLIM
#include <sycl/slim.hpp>
#else
#include <sycl/handler.hpp>
#define SYCL_ESIMD_KERNEL __attribute__((sycl_explicit_simd))
#endif

class Vector;
class Scalar;

// CHECK:      _ZTS6Vector accessors [1, 1, 1, 0, 0]
// CHECK:      _ZTS6Scalar accessors []
// CHECK-NEXT: ptr addrspace(1) noundef readonly align 4
// CHECK-NEXT: ptr noundef byval(8 bytes) align 8
// CHECK:      kind_accessor, 6110, 32
void both(sycl::handler &commands, sycl::accessor<float, 1, sycl::access_mode::read> in, sycl::accessor<short, 2> out,
          sycl::local_accessor<int> local, float *pointer, int count) {
  commands.single_task<Vector>([in, out, local, pointer, count]() SYCL_ESIMD_KERNEL {});
  commands.single_task<Scalar>([in, out, local, pointer, count] {});
}
