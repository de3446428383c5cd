// Programs that never end, or whose result depends on the order. Usage: ending NAME
#include <sys/resource.h>
#include <thread>

#include "cases/case.hpp"

void takeRoots(Bench &bench);

int main(int, char **words) {
  sycl::queue queue;
  Bench bench{queue};
  std::string name = words[1];
  uint32_t *data = bench.usm<uint32_t>(64), expected = name == "spin" ? 3 : 2;
  if (name == "spin" || name == "meet")
    bench.launch<class Spin>(groups(2, 1), [=](Item) SYCL_ESIMD_KERNEL {
      simd<uint32_t, 1> at = 0;
      atomic_update<atomic_op::inc, uint32_t, 1>(data, at);
      while (atomic_update<atomic_op::load, uint32_t, 1>(data, at)[0] < expected) continue; // LINE spin
    });
  if (name == "helped") { // by a thread that sleeps for longer than a hopeless spin lasts
    std::thread helper([=] { std::this_thread::sleep_for(std::chrono::seconds(6)), __atomic_store_n(data, 1, 0); });
    bench.launch<class Helped>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
      while (!atomic_update<atomic_op::load, uint32_t, 1>(data, simd<uint32_t, 1>(0))[0]) continue;
    });
    helper.join();
  }
  if (name == "roots") takeRoots(bench);
  if (name == "hang")
    bench.launch<class Hang>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
      for (uint32_t at = 64; at != 1; at = 64 + *static_cast<volatile uint32_t *>(data + at)) continue; // LINE hang
    });
  if (name == "order") {
    bench.launch<class Tickets>(groups(4, 4), [=](Item item) SYCL_ESIMD_KERNEL {
      uint32_t ticket = atomic_update<atomic_op::inc, uint32_t, 1>(data, simd<uint32_t, 1>(0))[0];
      data[1 + ticket] = item.get_global_id(0);
    });
    for (int n = 1; n <= 16; n++) std::printf("%u ", data[n]);
  }
  if (name == "large") { // only one page is touched
    char *memory = bench.unwritten<char>(size_t(3) << 30);
    bench.launch<class Touch>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL { memory[size_t(2) << 30] = 1; });
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%ld", usage.ru_maxrss >> 10);
  }
}

// A path and a kernel's name mean nothing. The NaN that lane 1 is given does not excuse the new one in lane 2.
void takeRoots(Bench &bench) {
  float *numbers = bench.usm<float>(8);
  std::memset(numbers + 1, 0xff, 4), numbers[2] = -1;
#line 7 "dpas/srnd/max.cpp"
  bench.launch<class Roots>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL { sqrt(simd<float, 8>(numbers)).copy_to(numbers); });
}
