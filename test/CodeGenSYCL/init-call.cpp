// An ESIMD kernel sets its accessors up with __init_esimd, from one argument each. Any other kernel calls
// __init, with four.

// RUN: %icpx -fsycl -fsycl-device-only -isystem %include -Xclang -disable-llvm-passes %s -o %t.bc
// RUN: %python %S/Inputs/print_ir.py %t.bc | FileCheck %s

#include <sycl/slim.hpp>

class Vector;
class Scalar;

// CHECK-LABEL: define {{.*}} spir_kernel void @_ZTS6Vector(
// CHECK-SAME:    ptr addrspace(1) noundef align 4 %{{[0-9]+}}, ptr addrspace(3) noundef align 4 %{{[0-9]+}})
// CHECK-NOT:     6__initE
// CHECK:         call {{.*}}8accessor{{.*}}12__init_esimdE
// CHECK-NOT:     6__initE
// CHECK:         call {{.*}}14local_accessor{{.*}}12__init_esimdE
// CHECK-NOT:     6__initE
// CHECK:         ret void
void vector(sycl::queue queue, sycl::accessor<int> buffer, sycl::local_accessor<int> local) {
  queue.submit([&](sycl::handler &commands) { commands.single_task<Vector>([buffer, local]() SYCL_ESIMD_KERNEL {}); });
}

// CHECK-LABEL: define {{.*}} spir_kernel void @_ZTS6Scalar(
// CHECK-SAME:    ptr addrspace(1) {{[^,]*}}, {{[^,]*}}::range"{{[^,]*}}, {{[^,]*}}::range"{{[^,]*}}, {{[^,]*}}::id"{{[^,]*}},
// CHECK-SAME:    ptr addrspace(3) {{[^,]*}}, {{[^,]*}}::range"{{[^,]*}}, {{[^,]*}}::range"{{[^,]*}}, {{[^,]*}}::id"{{[^,]*}})
// CHECK-NOT:     __init_esimd
// CHECK:         call {{.*}}8accessor{{.*}}6__initE
// CHECK-NOT:     __init_esimd
// CHECK:         call {{.*}}14local_accessor{{.*}}6__initE
// CHECK-NOT:     __init_esimd
// CHECK:         ret void
void scalar(sycl::queue queue, sycl::accessor<int> buffer, sycl::local_accessor<int> local) {
  queue.submit([&](sycl::handler &commands) {
    commands.parallel_for<Scalar>(sycl::range<1>{4}, [buffer, local](sycl::id<1>) {});
  });
}
