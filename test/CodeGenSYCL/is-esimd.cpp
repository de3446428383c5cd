// The integration header tells the two kernels of one source apart with isESIMD(), and describes their accessor
// alike. The binder makes one argument of it for the first kernel, and four for the second.

// RUN: %icpx -fsycl -fsycl-device-only -isystem %include -Xclang -fsycl-int-header=%t.h %s -o %t.bc
// RUN: %python -m esimd_runtime %t.h | FileCheck %s

// The header also compiles against the slim descriptor types, in place of the real ones that it includes.
// RUN: grep -v '^#include' %t.h > %t.bare.h
// RUN: %icpx -fsyntax-only -isystem %include -include sycl/slim.hpp -include %t.bare.h -DCHECK_HEADER %s

#include <sycl/slim.hpp>

class Vector;
class Scalar;

// CHECK:      "name": "_ZTS6Vector",
// CHECK-NEXT: "is_esimd": true,
// CHECK:      "kind": "buffer",
// CHECK-NOT:  "kind"
// CHECK:      "name": "_ZTS6Scalar",
// CHECK-NEXT: "is_esimd": false,
// CHECK:      "kind": "buffer",
// CHECK:      "kind": "access_range",
// CHECK-NEXT: "size": 16,
// CHECK:      "kind": "memory_range",
// CHECK:      "kind": "offset",
// CHECK-NOT:  "kind"
void both(sycl::handler &commands, sycl::accessor<float, 2> buffer) {
  commands.single_task<Vector>([buffer]() SYCL_ESIMD_KERNEL {});
  commands.single_task<Scalar>([buffer] {});
}

#ifdef CHECK_HEADER
using namespace sycl::detail;
static_assert(KernelInfo<Vector>::isESIMD() && !KernelInfo<Scalar>::isESIMD());

constexpr int two_dimensions_on_the_device = 2 << 11 | int(sycl::target::device);
static_assert(KernelInfo<Vector>::getParamDesc(0).kind == kernel_param_kind_t::kind_accessor);
static_assert(KernelInfo<Vector>::getParamDesc(0).info == two_dimensions_on_the_device);
static_assert(KernelInfo<Scalar>::getParamDesc(0).info == two_dimensions_on_the_device);
#endif
