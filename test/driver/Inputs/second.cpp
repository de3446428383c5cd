#include "blocks.hpp"

class Copy;

void second(sycl::handler &commands, float *values) {
  commands.single_task<Copy>([=]() SYCL_ESIMD_KERNEL {
#ifdef SLM_BYTES
    __esimd_slm_init(SLM_BYTES);
#endif
#ifdef SLM_AGAIN
    __esimd_slm_init(64); // line 11
#endif
    store(values, 1, load(values, 0));
  });
}
