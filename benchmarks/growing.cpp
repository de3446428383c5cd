// Usage: growing one|barriers|statements|lanes [large]
// Runs one kernel: the first of KERNELS in one image, or one that comes in two sizes, a factor of ten apart.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

// A loop that is only marked for unrolling would stay a loop.
template <int... Step, class Body> ESIMD_INLINE void write_out(std::integer_sequence<int, Step...>, Body body) {
  (void)std::initializer_list<int>{(body(Step + 1), 0)...};
}

template <int Steps, int Lanes, bool HasBarriers, int Factor = 3> struct Rounds {
  static void run(sycl::queue &queue, uint32_t *data) {
    queue.parallel_for<Rounds>(sycl::nd_range<1>(4, 4), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
      slm_init<256>();
      const uint32_t own = item.get_local_id(0);
      simd<uint32_t, Lanes> sums(data + own * Lanes);
      write_out(std::make_integer_sequence<int, Steps>(), [&](int step) __attribute__((always_inline)) {
        auto part = sums.template select<16, 1>(step * 16 % Lanes);
        if (HasBarriers) {
          slm_block_store<uint32_t, 16>(own * 64, part.read());
          barrier();
          part += slm_block_load<uint32_t, 16>((own + step) % 4 * 64);
          barrier();
        } else {
          part ^= block_load<uint32_t, 16>(data + 4 * Lanes + 16 * step);
        }
        sums = sums * Factor + (sums >> 7);
      });
      sums.copy_to(data + own * Lanes);
    }).wait();
  }
};

template <int... N> void run_one(int number, sycl::queue &queue, uint32_t *data, std::integer_sequence<int, N...>) {
  ((number == N ? Rounds<8, 32, false, 5 + 2 * N>::run(queue, data) : void()), ...);
}

int main(int count, char **words) {
  sycl::queue queue;
  uint32_t *data = sycl::aligned_alloc_shared<uint32_t>(64, 1 << 16, queue);
  std::fill_n(data, 1 << 16, 1);
  const std::string what = words[1];
  const bool is_large = count > 2;
  if (what == "one") run_one(count - 2, queue, data, std::make_integer_sequence<int, KERNELS>());
  if (what == "barriers") (is_large ? Rounds<200, 16, true>::run : Rounds<20, 16, true>::run)(queue, data);
  if (what == "statements") (is_large ? Rounds<500, 16, false>::run : Rounds<50, 16, false>::run)(queue, data);
  if (what == "lanes") (is_large ? Rounds<16, 1280, false>::run : Rounds<16, 128, false>::run)(queue, data);
}
