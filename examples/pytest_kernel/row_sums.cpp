#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;

// Sums each row of a matrix whose width is a multiple of 16.
void row_sums(sycl::queue &queue, const float *matrix, float *sums, unsigned rows, unsigned width) {
  queue.parallel_for<class RowSums>(rows, [=](sycl::id<1> row) SYCL_ESIMD_KERNEL {
    esimd::simd<float, 16> partial = 0;
    for (unsigned column = 0; column < width; column += 16)
      partial += esimd::block_load<float, 16>(matrix + row * width + column);
    sums[row] = esimd::reduce<float>(partial, std::plus<>());
  });
}
