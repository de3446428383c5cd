// kernel_arg_accessor_ptr marks accessors, also inside structs and arrays. It marks neither plain data, nor the
// other members of those structs, nor USM pointers. An ordinary kernel has no such list.

// RUN: %icpx -fsycl -fsycl-device-only -isystem %include -Xclang -disable-llvm-passes %s -o %t.bc
// RUN: %python %S/Inputs/print_ir.py %t.bc | FileCheck %s

#include <sycl/slim.hpp>

class Flat;
class InStruct;
class InArray;
class Ordinary;

struct Plain {
  int count;
  float scale;
};

struct Tensor {
  int rows;
  sycl::accessor<float> values;
  float *pointer;
};

// CHECK: @_ZTS4Flat({{.*}} !kernel_arg_accessor_ptr [[FLAT:![0-9]+]]
void flat(sycl::handler &commands, int count, sycl::accessor<float> buffer, float *pointer, Plain plain,
          sycl::local_accessor<float> local) {
  commands.single_task<Flat>([count, buffer, pointer, plain, local]() SYCL_ESIMD_KERNEL {});
}

// CHECK: @_ZTS8InStruct({{.*}} !kernel_arg_accessor_ptr [[IN_STRUCT:![0-9]+]]
void in_struct(sycl::handler &commands, Tensor tensor) {
  commands.single_task<InStruct>([tensor]() SYCL_ESIMD_KERNEL {});
}

// CHECK: @_ZTS7InArray({{.*}} !kernel_arg_accessor_ptr [[IN_ARRAY:![0-9]+]]
void in_array(sycl::handler &commands) {
  sycl::accessor<float> buffers[2];
  Tensor tensors[2];
  int sizes[2] = {};
  commands.single_task<InArray>([buffers, sizes, tensors]() SYCL_ESIMD_KERNEL {});
}

// CHECK:     define {{.*}} @_ZTS8Ordinary(
// CHECK-NOT: !kernel_arg_accessor_ptr
void ordinary(sycl::handler &commands, sycl::accessor<float> buffer) {
  commands.single_task<Ordinary>([buffer] {});
}

// CHECK: [[FLAT]] = !{i1 false, i1 true, i1 false, i1 false, i1 true}
// CHECK: [[IN_STRUCT]] = !{i1 false, i1 true, i1 false}
// CHECK: [[IN_ARRAY]] = !{i1 true, i1 true, i1 false, i1 false, i1 true, i1 false, i1 false, i1 true, i1 false}
