// Two kernels whose C++ names are the same.
#include <sycl/queue.hpp>

void submit(sycl::queue &queue, int *out) {
  {
    class Twin;
    queue.single_task<Twin>([=] { out[0] = 1; });
  }
  {
    class Twin;
    queue.single_task<Twin>([=] { out[0] = 2; });
  }
}
