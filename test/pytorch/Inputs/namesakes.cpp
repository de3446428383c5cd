// With OTHER, another file that shares `Same` and SYCL's own kernels, but has its own `Differs`.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

template <int Length> struct Row {
  int values[Length];
};

#ifdef OTHER
void more(sycl::queue &queue, Row<3> row, int *out) {
  queue.single_task<class More>([=] { *out = row.values[*out], sycl::ext::oneapi::experimental::printf("more"); });
  queue.single_task<class MoreVector>([=]() SYCL_ESIMD_KERNEL { *out = row.values[*out]; });
}
#endif

void submit(sycl::queue &queue, Row<8> row, int *out) {
  queue.single_task<class Same>([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(row.values[*out]).copy_to(out); });
  queue.single_task<class SameOrdinary>([=] { *out = row.values[*out], sycl::ext::oneapi::experimental::printf("same"); });
  queue.parallel_for<class Sum>(sycl::nd_range<1>(8, 8), sycl::reduction(out, std::plus<>()), [](auto, auto &sum) { sum += 1; });
#ifdef OTHER
  constexpr int number = 2;
#else
  constexpr int number = 1;
#endif
  queue.single_task<class Differs>([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(number).copy_to(out); });
}
