// The back end's ranges of inlined calls leave out the innermost lambda here.
#include <sycl/esimd_tiles.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
using esimd_tiles::unroll;

int main() {
  sycl::queue queue;
  float *data = sycl::malloc_shared<float>(1024, queue);
  std::fill_n(data, 1024, 1.0f);
  queue.single_task<class Product>([=, trips = int(data[0]) * 50]() SYCL_ESIMD_KERNEL {
    simd<float, 32> sums[4] = {0, 0, 0, 0};
    for (int trip = 0; trip < trips; trip++) {
      simd<float, 32> row = block_load<float, 32>(data + 16 * trip);
      unroll<8>([&](int inner) {
        unroll<4>([&](int index) {
          const float factor = row[4 * inner + index];
          sums[index] = sums[index] * factor + row; // hottest
        });
      });
    }
    unroll<4>([&](int index) { block_store(data + 32 * index, sums[index]); });
  }).wait();
}
