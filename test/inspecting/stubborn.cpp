// What the tuning cannot cure. Each kernel has a twin that needs no advice.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

#include "stubborn.hpp"
using namespace sycl::ext::intel::esimd;

template <bool IsSlow> struct Lanes {
  float *data;
  int count;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<float, 32> x = block_load<float, 32>(data);
    if constexpr (IsSlow)
      for (int i = 0; i < count; i++)
        x[i] = halved(x[i]); // lane-by-lane
    else
      x = x * 0.5f;
    block_store(data, x);
  }
};

template <bool IsSlow> struct Scalars {
  int *in, *out;
  void operator()() const SYCL_ESIMD_KERNEL {
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      sum += in[i]; // scalar-loads
      if (IsSlow) out[16 * i] = sum;
    }
    *out = sum;
  }
};

template <bool IsSlow> struct Bytes {
  uint8_t *in, *out;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<uint8_t, 64> row;
    if constexpr (IsSlow)
      row.copy_from(in + out[0]); // narrow-message
    else
      row.copy_from(in, overaligned<4>);
    block_store(out, row += 1);
  }
};

int main() {
  sycl::queue queue{sycl::property::queue::in_order{}};
  float *data = sycl::aligned_alloc_shared<float>(64, 1024, queue);
  queue.fill(data, 0.0f, 1024);
  queue.single_task(Lanes<true>{data, 32}), queue.single_task(Lanes<false>{data, 32});
  queue.single_task(Scalars<true>{(int *)data, (int *)data + 64}), queue.single_task(Scalars<false>{(int *)data, (int *)data + 64});
  queue.single_task(Bytes<true>{(uint8_t *)data, (uint8_t *)data + 128}), queue.single_task(Bytes<false>{(uint8_t *)data, (uint8_t *)data + 128});
#ifdef EXTRA
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<float> shared(16, handler);
    handler.parallel_for<class EXTRA>(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
      block_store(shared, 0, block_load<float, 16>(data));
    });
  });
#endif
  queue.wait();
}
