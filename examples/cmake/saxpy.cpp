#include "saxpy.hpp"

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;

class Saxpy;

void saxpy(float a, const std::vector<float> &x, std::vector<float> &y) {
  constexpr unsigned lanes = 16;
  const unsigned count = x.size();
  if (count == 0)
    return;

  sycl::queue queue{sycl::gpu_selector_v};
  sycl::buffer<float> x_buffer{x}, y_buffer{y};
  queue.submit([&](sycl::handler &commands) {
    sycl::accessor in{x_buffer, commands, sycl::read_only};
    sycl::accessor out{y_buffer, commands};
    commands.parallel_for<Saxpy>((count + lanes - 1) / lanes, [=](sycl::id<1> block) SYCL_ESIMD_KERNEL {
      esimd::simd<unsigned, lanes> index(block * lanes, 1);
      esimd::simd<unsigned, lanes> bytes = index * unsigned(sizeof(float));
      // Without this mask the last block would leave both buffers, and `esimd-run --check` would say so.
      esimd::simd_mask<lanes> inside = index < count;
      auto sum = a * esimd::gather<float, lanes>(in, bytes, inside) + esimd::gather<float, lanes>(out, bytes, inside);
      esimd::scatter<float, lanes>(out, bytes, sum, inside);
    });
  });
}
