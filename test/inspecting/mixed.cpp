// An ordinary kernel, and one that calls ESIMD code.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>
#include <sycl/sycl.hpp>
namespace ox = sycl::ext::oneapi::experimental;

[[intel::device_indirectly_callable]] SYCL_EXTERNAL ox::simd<float, 16> __regcall root(ox::simd<float, 16> x) SYCL_ESIMD_FUNCTION {
  return sycl::ext::intel::esimd::sqrt(sycl::ext::intel::esimd::simd<float, 16>(x)); // invoked
}

int main() {
  sycl::queue queue{sycl::property::queue::in_order{}};
  float *data = sycl::malloc_shared<float>(1024, queue);
  queue.parallel_for<class Plain>(sycl::nd_range<1>(32, 32), [=](sycl::nd_item<1> item) {
    size_t i = item.get_global_id(0);
    for (int t = 0; t < data[1000]; t++)
      data[i] += data[i + 32 * t]; // ordinary
  });
  queue.parallel_for<class Invoking>(sycl::nd_range<1>(32, 32), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
    size_t i = item.get_global_id(0);
    data[i] = ox::invoke_simd(item.get_sub_group(), root, data[i]);
  });
  queue.wait();
}
