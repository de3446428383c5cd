// Every kind of value that a kernel can capture, for the integration header and the dead-argument masks.

#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

class Accessors;
class VectorAccessors;
class Handles;

SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::nd_range_kernel<1>))
void free_function(float *out, experimental::work_group_memory<float> shared) { *out = shared; }

void submit(sycl::handler &commands, sycl::accessor<int, 0> none, sycl::accessor<int, 3> cube,
            sycl::local_accessor<int, 2> local, sycl::stream stream, sycl::sampler sampler,
            sycl::accessor<sycl::float4, 2, sycl::access_mode::read, sycl::target::image> image) {
  commands.single_task<Accessors>([none, cube, local] { none = 1; });
  commands.single_task<VectorAccessors>([none, cube, local]() [[intel::sycl_explicit_simd]] {});
  commands.single_task<Handles>([stream, sampler, image](sycl::kernel_handler) {});
  commands.single_task([cube] {});
}
