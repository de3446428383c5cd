// Twenty kernels. Add<N> adds 1000 + N to a block.

#include "blocks.hpp"

template <int N> class Add;

#ifndef BASE
#define BASE 1000
#endif
#ifndef BLOCK
#define BLOCK 0
#endif

template <int N> void submit(sycl::handler &commands, float *values, unsigned block) {
  commands.single_task<Add<N>>([values, block]() SYCL_ESIMD_KERNEL {
    store(values, BLOCK, load(values, 0) + float(BASE + N));
  });
  if constexpr (N + 1 < COUNT)
    submit<N + 1>(commands, values, block);
}

int main() {
  sycl::handler commands;
  submit<0>(commands, nullptr, 0);
}
