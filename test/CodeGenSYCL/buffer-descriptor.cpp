// From C++ to GenX IR: a buffer accessor that is used as a surface becomes buffer_t, also inside a struct, and one
// that is used as an address becomes svmptr_t, like a USM pointer. Plain data gets no descriptor.

// RUN: %icpx -fsycl -fsycl-device-only -isystem %include -fno-sycl-esimd-force-stateless-mem %s -o %t.surface.bc
// RUN: esimd-lower %t.surface.bc -o - | FileCheck %s --check-prefix=SURFACE
// RUN: %icpx -fsycl -fsycl-device-only -isystem %include %s -o %t.pointer.bc
// RUN: esimd-lower %t.pointer.bc -o - | FileCheck %s --check-prefix=POINTER

#include "Inputs/blocks.hpp"

struct Target {
  unsigned block;
  sycl::accessor<float> values;
};

// SURFACE:     !genx.kernels = !{[[KERNEL:![0-9]+]]}
// SURFACE:     [[KERNEL]] = !{ptr @_ZTS3Add, !"_ZTS3Add", [[KINDS:![0-9]+]], i32 0, {{[^,]*}}, {{[^,]*}}, [[DESCRIPTORS:![0-9]+]],
// SURFACE:     [[KINDS]] = !{i32 2, i32 0, i32 0, i32 2}
// SURFACE:     [[DESCRIPTORS]] = !{!"buffer_t", !"svmptr_t", !"", !"buffer_t"}

// POINTER:     !{!"svmptr_t", !"svmptr_t", !"", !"svmptr_t"}
class Add;
void add(sycl::handler &commands, sycl::accessor<float> buffer, float *pointer, Target target) {
  commands.single_task<Add>([buffer, pointer, target]() SYCL_ESIMD_KERNEL {
    store(target.values, target.block, load(buffer, 0) + load(pointer, 0));
  });
}
