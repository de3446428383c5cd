// Prints whether the device accepts more than it states: in one allocation, and in a kernel's arguments.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

template <int Words> void capture(sycl::queue &queue) try {
  struct {
    int words[Words];
  } table{{7}};
  int *out = sycl::malloc_shared<int>(1, queue);
  queue.single_task([=]() SYCL_ESIMD_KERNEL { *out = table.words[0]; }).wait();
  std::printf("%d bytes accepted\n", 4 * Words);
} catch (const sycl::exception &) {
  std::printf("%d bytes rejected\n", 4 * Words);
}

int main() {
  sycl::queue queue;
  size_t most = queue.get_device().get_info<sycl::info::device::max_mem_alloc_size>();
  std::printf("allocation %s\n", sycl::malloc_device(most + 1, queue) ? "accepted" : "rejected");
  capture<256>(queue), capture<768>(queue);
}
