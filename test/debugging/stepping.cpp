#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

inline void put(int *place, simd<int, 8> values) {
  block_store(place, values); // LINE store
}

int main(int count, char **) {
  sycl::queue queue;
  int *data = sycl::malloc_shared<int>(count > 1 ? 40 : 48, queue);
  queue.parallel_for<class Ramp>(sycl::nd_range<1>(6, 2), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
     int id = item.get_global_id(0);
     simd<int, 8> ramp(id * 10, 1);
     simd<float, 8> halved = ramp * 0.5f; // LINE halve
     ramp += convert<int>(halved);        // LINE add
     put(data + id * 8, ramp);            // LINE call
   }).wait();
  std::printf("last %d\n", data[39]);
}
