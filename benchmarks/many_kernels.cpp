// Input for timing the lowering: KERNELS distinct kernels, each of STEPS unrolled steps of four kinds.
// Build with -fno-sycl-esimd-force-stateless-mem.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
#include <utility>
using namespace sycl::ext::intel::esimd;

template <int I, class Accessor> ESIMD_INLINE void work(Accessor surface, float *pointer, uint32_t id) {
  constexpr int N = 8 << I % 3;
  simd<float, N> v(pointer + id * N + I);
  if constexpr (I % 4 == 0) { // regions and masks
    simd<float, N> w = v * float(I);
    w.template select<N / 2, 2>(1) += v.template select<N / 2, 1>(I % 3);
    v.merge(w, v > 1.0f);
  } else if constexpr (I % 4 == 1) { // surfaces
    simd<float, N> w(surface, id * N * 4);
    w += v;
    w.copy_to(surface, id * N * 4);
  } else if constexpr (I % 4 == 2) { // gathers
    v += gather<float, N>(pointer, simd<uint32_t, N>(I * 4, 12));
  } else { // math
    v = max(exp(v), sqrt(abs(v) + float(I)));
  }
  v.copy_to(pointer + id * N);
}

// What handler::parallel_for comes down to, at a fraction of its compile time.
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }

template <int... I> struct Kernel {
  static void submit(sycl::accessor<float> surface, float *pointer) {
    launch<Kernel>([=]() SYCL_ESIMD_KERNEL {
      uint32_t id = sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_global_id(0);
      int in_order[] = {(work<I>(surface, pointer, id), 0)...};
      (void)in_order;
    });
  }
};

using Submit = void(sycl::accessor<float>, float *);

template <int K, int... I> Submit *one(std::integer_sequence<int, I...>) { return Kernel<K * STEPS + I...>::submit; }

template <int... K> std::vector<Submit *> all(std::integer_sequence<int, K...>) {
  return {one<K>(std::make_integer_sequence<int, STEPS>())...};
}

std::vector<Submit *> kernels = all(std::make_integer_sequence<int, KERNELS>());
