#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
using sycl::ext::oneapi::bfloat16;

void submit(sycl::queue &queue, int *data, int step, sycl::half *halves, bfloat16 *shorts) {
  queue.parallel_for<class Fill>(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
    block_store(data + item.get_global_id(0) * step, simd<int, 16>(1)); // the store
  });
  queue.single_task<class Spin>([=]() SYCL_ESIMD_KERNEL {
    for (unsigned n = 1; n % 2; n += step * 2) *static_cast<volatile int *>(data) = n;
  });
  queue.single_task<class Add>([=]() SYCL_ESIMD_KERNEL {
    block_store(shorts, simd<bfloat16, 16>(simd<float, 16>(block_load<bfloat16, 16>(shorts)) + simd<float, 16>(block_load<sycl::half, 16>(halves))));
  });
}
