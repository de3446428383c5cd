// Images whose properties change with lowering: scalar bfloat16 conversions, which are imports until then, and a
// range-rounding wrapper. Beside them are an ordinary kernel that keeps its imports, and a specialization constant.

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;
using sycl::ext::oneapi::bfloat16;

class VectorRound;
class PlainRound;
class Constant;

constexpr sycl::specialization_id<int> amount{3};

int main() {
  sycl::queue queue{sycl::gpu_selector_v};
  float *values = sycl::malloc_shared<float>(3, queue);
  values[0] = values[1] = 1.001f;
  queue.parallel_for<VectorRound>(1, [=](sycl::id<1> at) SYCL_ESIMD_KERNEL { values[at] = bfloat16(values[at]); });
  queue.single_task<PlainRound>([=] { values[1] = bfloat16(values[1]); });
  queue.submit([&](sycl::handler &commands) {
    commands.set_specialization_constant<amount>(5);
    commands.single_task<Constant>([=](sycl::kernel_handler handler) SYCL_ESIMD_KERNEL {
      values[2] = handler.get_specialization_constant<amount>();
    });
  });
  queue.wait();
  return values[0] == 1 && values[1] == 1 && values[2] == 5 ? 0 : 1;
}
