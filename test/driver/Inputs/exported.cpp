// Functions for other images: one that a kernel here calls, one that none calls, and one that is only imported.

#include "blocks.hpp"

#define SYCL_EXTERNAL __attribute__((sycl_device))

SYCL_EXTERNAL float first_of(float *values) SYCL_ESIMD_FUNCTION { return load(values, 0)[0]; }
SYCL_EXTERNAL float second_of(float *values) SYCL_ESIMD_FUNCTION { return load(values, 0)[1]; }
SYCL_EXTERNAL float imported(float *values) SYCL_ESIMD_FUNCTION;

void submit(sycl::handler &commands, float *values) {
  commands.single_task<class Sum>([=]() SYCL_ESIMD_KERNEL { values[0] = first_of(values) + imported(values); });
}
