// Each kernel that earns advice has a twin that does not. </script><img src=x onerror="document.title='run'">
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

template <int N> struct Sums {
  float *data;
  int count;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<float, N> a = 0, b = 1, c = 2, d = 3, e = 4;
    for (int t = 0; t < count; t++) {
      a += block_load<float, N>(data + N * t); // </script><img src=x onerror="document.title='run'">
      b += a * c, c += b * d, d += c * e, e += d * a; // large-registers
    }
    block_store(data, a + b + c + d + e);
  }
};

template <int Stride> struct Picks {
  float *data;
  unsigned first;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<uint32_t, 16> offsets(first, 4 * Stride);
    simd<float, 16> values = gather<float, 16>(data, offsets); // could-be-block
    slm_init<2048>();
    slm_scatter<float, 16>(simd<uint32_t, 16>(0, 4 * Stride), values); // to SLM
  }
};

template <class T> struct Squares {
  T *data;
  int count;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<T, 16> x = block_load<T, 16>(data);
    for (int t = 0; t < count; t++)
      x = x * x + t; // emulated-arithmetic
    block_store(data, x);
  }
};

template <int Tiles> struct Keeps {
  float *data;
  int count;
  void operator()() const SYCL_ESIMD_KERNEL {
    simd<float, 16> kept[Tiles]; // private-memory
    for (int t = 0; t < count; t++) kept[t] = block_load<float, 16>(data + 16 * t) * 2;
    for (int t = 0; t < count; t++) block_store(data + 16 * t, kept[count - 1 - t]);
  }
};

int main() {
  sycl::queue queue{sycl::property::queue::in_order{}};
  float *data = sycl::aligned_alloc_shared<float>(64, 1024, queue);
  queue.fill(data, 0.0f, 1024);
  queue.single_task(Sums<256>{data, 3}), queue.single_task(Sums<16>{data, 3});
  queue.single_task(Picks<1>{data, 0}), queue.single_task(Picks<16>{data, 0});
  queue.single_task(Squares<long>{(long *)data, 2}), queue.single_task(Squares<int>{(int *)data, 2});
  queue.single_task(Keeps<512>{data, 2}), queue.single_task(Keeps<2>{data, 2});
  queue.wait();
}
