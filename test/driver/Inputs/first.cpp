// An ESIMD kernel and an ordinary one, which share a function and the work-item's id.

#include "blocks.hpp"

class Twice;
class Plain;

__attribute__((noinline)) inline float factor(float *values) { return values[0] + 2; }

void second(sycl::handler &commands, float *values);

void first(sycl::handler &commands, sycl::accessor<float> buffer, float *values) {
  commands.parallel_for<Twice>(sycl::range<1>{4}, [buffer, values](sycl::id<1> block) SYCL_ESIMD_KERNEL {
    store(buffer, block[0], load(values, block[0]) * factor(values));
  });
  commands.parallel_for<Plain>(sycl::range<1>{4}, [=](sycl::id<1> at) { buffer[at] = factor(values); });
}

int main() {
  sycl::handler commands;
#ifdef WITH_SECOND
  second(commands, nullptr);
#endif
}
