// Brightens a row of pixels. The kernel has a bug, which docs/tutorial.md finds and fixes.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;

class Brighten;

void brighten(sycl::queue &queue, float *pixels, unsigned count) {
  sycl::nd_range<1> items{(count + 15) / 16, 1};
  queue.parallel_for<Brighten>(items, [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
    unsigned first = item.get_global_id(0) * 16;
    esimd::simd<float, 16> values = esimd::block_load<float, 16>(pixels + first);
    esimd::block_store(pixels + first, values * 2.0f);
  });
}

int main() {
  constexpr unsigned count = 1000;
  sycl::queue queue{sycl::gpu_selector_v};
  float *pixels = sycl::malloc_shared<float>(count, queue);
  for (unsigned i = 0; i < count; ++i)
    pixels[i] = i;

  brighten(queue, pixels, count);
  queue.wait();

  unsigned wrong = 0;
  for (unsigned i = 0; i < count; ++i)
    wrong += pixels[i] != 2.0f * i;
  std::printf("%u of %u pixels are wrong\n", wrong, count);
  sycl::free(pixels, queue);
  return wrong != 0;
}
