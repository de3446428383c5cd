// What the GPU's compiler decides, and what only the runtime can run.
#include "../cpu/programs/cases.hpp"

template <int Values> int sub_group_size(sycl::queue &q, int *out) {
  q.parallel_for(Range(32, 32), [=](Item it) {
     int live[Values], me = it.get_local_id(0);
#pragma unroll
     for (int i = 0; i < Values; ++i) live[i] = out[64 + me + i];
     for (int round = 0; round < out[63]; ++round)
#pragma unroll
       for (int i = 0; i < Values; ++i) live[i] = live[i] * live[(i + 1) % Values] + round;
     int sum = it.get_sub_group().get_max_local_range()[0];
#pragma unroll
     for (int i = 0; i < Values; ++i) sum += live[i];
     out[me] = sum;
   }).wait();
  return *out;
}

CASE(sizes) { // the second needs too many registers for the widest sub-group
  int small = sub_group_size<2>(q, out);
  std::printf("%d %d\n", small, sub_group_size<96>(q, out));
}

// What the runtime's kernel may have written counts as written, even through a table.
CASE(unknown) {
  int *data = sycl::malloc_device<int>(4, q), **table = reinterpret_cast<int **>(out + 8);
  *table = data;
  q.parallel_for<class Shuffle>(Range(4, 4), [=](Item it) {
#ifdef __SYCL_DEVICE_ONLY__
     using Pair = unsigned __attribute__((ext_vector_type(2)));
     table[0][it.get_local_id(0)] = __spirv_ocl_shuffle(Pair{7, 16}, Pair{unsigned(it.get_local_id(0)), 0})[0];
#else
     (void)table;
#endif
   }).wait();
  q.single_task([=] { *out = data[3] + 1; }).wait();
  check::equal("sum", 0, *out, 17);
}
