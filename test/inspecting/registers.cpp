// One kernel twice. It spills with 128 registers, on every GPU.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>
namespace ox = sycl::ext::oneapi::experimental;

struct Plain {
  float *data;
  void operator()() const SYCL_ESIMD_KERNEL {
    sycl::ext::intel::esimd::simd<float, 2304> v(data);
    for (int i = 0; i < data[0]; i++) v = v * v + data[i];
    v.copy_to(data);
  }
};

struct Roomy : Plain {
  auto get(ox::properties_tag) const { return ox::properties{sycl::ext::intel::experimental::grf_size<256>}; }
};

int main() {
  sycl::queue queue;
  float *data = sycl::malloc_shared<float>(2304, queue);
  std::fill_n(data, 2304, 1.0f);
  queue.single_task(Roomy{{data}}).wait();
  queue.single_task(Plain{data}).wait();
  return data[2303] != 38; // 1 + 1, then 2 * 2 + 2, then 6 * 6 + 2
}
