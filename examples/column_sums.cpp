// Adds up each column of a matrix. The kernel is right but slow, which docs/tuning-tutorial.md changes.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;

class ColumnSums;

void column_sums(sycl::queue &queue, const float *matrix, float *sums, unsigned side) {
  sycl::nd_range<1> items{side / 16, 1};
  queue.parallel_for<ColumnSums>(items, [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
    unsigned first = item.get_global_id(0) * 16;
    esimd::simd<unsigned, 16> down(0, side * sizeof(float));
    for (unsigned column = first; column < first + 16; ++column) {
      esimd::simd<float, 16> sum = 0;
      for (unsigned row = 0; row < side; row += 16)
        sum += esimd::gather<float, 16>(matrix + row * side + column, down);
      sums[column] = esimd::reduce<float>(sum, std::plus<>());
    }
  });
}

int main() {
  constexpr unsigned side = 256;
  sycl::queue queue{sycl::gpu_selector_v};
  float *matrix = sycl::malloc_shared<float>(side * side, queue), *sums = sycl::malloc_shared<float>(side, queue);
  for (unsigned i = 0; i < side * side; ++i)
    matrix[i] = i % side;

  column_sums(queue, matrix, sums, side);
  queue.wait();

  unsigned wrong = 0;
  for (unsigned i = 0; i < side; ++i)
    wrong += sums[i] != i * side;
  std::printf("%u of %u sums are wrong\n", wrong, side);
  sycl::free(matrix, queue), sycl::free(sums, queue);
  return wrong != 0;
}
