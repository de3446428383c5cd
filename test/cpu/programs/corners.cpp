// Where the GPU's answer is not C's, and what a CPU's optimizer is tempted to get wrong.
// Inputs come from memory, so that the front end folds nothing.
#include "cases.hpp"

constexpr int N = 16;

// Runs `compute` on two vectors, and compares each lane with `expected(a, b)`.
template <class T, class Compute, class Expected>
void lanewise(sycl::queue &q, int *memory, const char *what, std::vector<T> a, std::vector<T> b, Compute compute,
              Expected expected) {
  T *in = reinterpret_cast<T *>(memory);
  auto *out = reinterpret_cast<decltype(expected(a[0], b[0])) *>(memory + 256);
  for (int i = 0; i < N; ++i) in[i] = a[i % a.size()], in[N + i] = b[i % b.size()];
  q.single_task([=]() SYCL_ESIMD_KERNEL { compute(simd<T, N>(in), simd<T, N>(in + N)).copy_to(out); }).wait();
  for (int i = 0; i < N; ++i) check::near(what, i, out[i], expected(in[i], in[N + i]));
}

#define LANEWISE(T, as, bs, computed, expected)                                                              \
  lanewise<T>(q, out, #computed, as, bs, [](auto a, auto b) SYCL_ESIMD_FUNCTION { return computed; },        \
              [](T a, T b) { return expected; })
#define OF(...) {__VA_ARGS__}

CASE(shift_counts_wrap) {
  LANEWISE(uint32_t, OF(0x87654321), OF(31, 32, 33, 100), a << b, a << b % 32);
  LANEWISE(uint32_t, OF(0x87654321), OF(31, 32, 33, 100), es::lsr<uint32_t>(a, b), a >> b % 32);
  LANEWISE(int, OF(-0x7654321), OF(31, 32, 33, -1), es::asr<int>(a, b), a >> (b & 31));
  LANEWISE(int64_t, OF(-0x7654321000), OF(32, 63, 64, 70), a >> b, a >> b % 64);
  LANEWISE(int16_t, OF(-1234), OF(15, 16, 32, 35), (simd<int16_t, N>(a >> b)), int16_t(a >> b % 32));
  LANEWISE(int64_t, OF(3), OF(4, 32, 36), es::shl<int>(a, b), int(a << b % 32));
}

CASE(negative_numbers_shift) {
  LANEWISE(int16_t, OF(-1, -17, 15, 16), OF(11), es::shl<int16_t>(a, b, es::saturation_on_tag()),
           int16_t(std::clamp(a * 2048, -32768, 32767)));
  LANEWISE(int8_t, OF(-128, -3, 3), OF(0, 5, 6, 7), es::shl<int8_t>(a, b, es::saturation_on_tag()),
           int8_t(std::clamp(a * (1 << b), -128, 127)));
  LANEWISE(int8_t, OF(-128, -3, 3), OF(0, 20), es::shl<int>(a, b, es::saturation_on_tag()), a * (1 << b));
  LANEWISE(int16_t, OF(-9, 9), OF(3), es::shl<uint8_t>(a, b, es::saturation_on_tag()), uint8_t(a < 0 ? 0 : 72));
  LANEWISE(int16_t, OF(-9, 9), OF(3), es::shl<int64_t>(a, b), int64_t(8 * a));
}

// The headers name the wrong sign for these, which Intel's lowering passes on.
CASE(lowered_here_shifts_of_dwords) {
  LANEWISE(int, OF(-1, -(1 << 28), 5), OF(4), es::shl<int>(a, b, es::saturation_on_tag()),
           a < -1 ? INT32_MIN : 16 * a);
  LANEWISE(uint32_t, OF(0x80000000, 7), OF(0), es::shl<int>(a, b, es::saturation_on_tag()), a == 7 ? 7 : INT32_MAX);
  LANEWISE(int, OF(-9, 9), OF(3), es::shl<int64_t>(a, b), int64_t(8 * a));
  LANEWISE(uint32_t, OF(0x80000000), OF(3), es::shl<int64_t>(a, b), int64_t(a) * 8);
}

CASE(absolute_values_widen) {
  LANEWISE(int8_t, OF(-128, -3, 127), OF(0), es::abs<int>(a), std::abs(a));
  LANEWISE(int16_t, OF(-32768, 5), OF(0), es::abs<float>(a), float(std::abs(a)));
  LANEWISE(int, OF(INT32_MIN, -7), OF(0), es::abs<int64_t>(a), std::abs(int64_t(a)));
  LANEWISE(int16_t, OF(-32768, -5), OF(0), es::saturate<int8_t>(es::abs(a)), int8_t(std::min(std::abs(a), 127)));
  LANEWISE(int16_t, OF(-32768, -5), OF(0), es::abs(a), int16_t(std::abs(a)));
}

CASE(rotations_widen) {
  LANEWISE(int16_t, OF(-32768, 3), OF(1, 17, 31), es::rol<uint32_t>(a, b), __builtin_rotateleft32(uint16_t(a), b));
  LANEWISE(uint32_t, OF(0x80000000), OF(1, 30), es::ror<uint64_t>(a, b), __builtin_rotateright64(a, b));
  LANEWISE(uint32_t, OF(0x12345678), OF(8, 20), es::rol<uint16_t>(a, b), uint16_t(__builtin_rotateleft32(a, b)));
}

CASE(narrow_conversions) {
  // A scalar clamps. A vector goes by way of 32 bits, and a double by way of 16 bits or a float.
  LANEWISE(float, OF(70000), OF(0), (simd<int16_t, N>(int16_t(float(a[0])))), int16_t(32767));
  LANEWISE(float, OF(-5), OF(0), (simd<uint8_t, N>(uint8_t(float(a[0])))), uint8_t(0));
  LANEWISE(double, OF(300), OF(0), (simd<int8_t, N>(int8_t(double(a[0])))), int8_t(300 - 256));
  LANEWISE(float, OF(70000), OF(0), es::convert<int16_t>(a), int16_t(70000 - 65536));
  LANEWISE(double, OF(2049.00001), OF(0), es::convert<sycl::half>(a), sycl::half(2048));
}

CASE(products_are_fused) {
  LANEWISE(float, OF(90005000, 90006000, 90007000), OF(787, 789, 791), ex::fmod(a, b), std::fmod(a, b));
  LANEWISE(float, OF(4097), OF(16785408), a * a - b, 1.0f);
  LANEWISE(double, OF(0x1p27 + 1), OF(0x1p54 + 0x1p28), b - a * a, -1.0);
  // 2049 is a tie, which the tiny addend breaks although a float has no room for it.
  LANEWISE(sycl::half, OF(3), OF(0x1p-20f), a * sycl::half(683) + b, sycl::half(2050));
}

CASE(powers_lose_the_sign) {
  LANEWISE(float, OF(-2, -4, 0.25), OF(3, 0.5, -1), es::pow(a, b), std::pow(std::abs(a), b));
  LANEWISE(float, OF(0), OF(0), es::pow(a, b) != es::pow(b, a), uint16_t(1));
}

CASE(masked_division_by_zero) {
  LANEWISE(int, OF(12, INT32_MIN), OF(4, -1, 0, 0), es::merge(simd<int, N>(a / b), a, b > 0), b > 0 ? a / b : a);
}

CASE(slm_ends) {
  out[0] = 1000;
  q.parallel_for(Range(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
     es::slm_init<1024>();
     const uint32_t crossing = out[0], far = 32 * crossing;
     es::slm_block_store(crossing, simd<int, N>(7), es::element_aligned);
     es::slm_block_store(far, simd<int, N>(8));
     es::slm_block_load<int, N>(crossing, es::element_aligned).copy_to(out);
     es::slm_block_load<int, N>(far).copy_to(out + N);
   }).wait();
  for (int i = 0; i < 2 * N; ++i) check::equal("block", i, out[i], i < 6 ? 7 : 0);
  out[0] = 1000;
  q.submit([&](sycl::handler &handler) {
     sycl::local_accessor<int> local(N, handler);
     handler.parallel_for(Range(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
       local[out[0]] = 9;
       es::barrier();
       out[0] = local[out[0]];
     });
   }).wait();
  check::equal("element", 0, out[0], 0);
}

CASE(loads_see_scatters) {
  for (int i = 0; i < N; ++i) out[i] = (N - 1 - i) * sizeof(int);
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<uint32_t, N> places = simd<int, N>(out);
     simd<int, N>(0).copy_to(out + N);
     es::scatter<int, N>(out + N, places, simd<int, N>(100, 1));
     simd<int, N>(out + N).copy_to(out + 2 * N);
     simd<uint8_t, 24> ring = 0;
     ring.iupdate(simd<uint16_t, N>(places / 4 + 8), simd<uint8_t, N>(100, 1), es::simd_mask<N>(1));
     simd<int, N>(ring.select<N, 1>(8).read()).copy_to(out + 3 * N);
   }).wait();
  for (int i = 0; i < 2 * N; ++i) check::equal("reversed", i, out[2 * N + i], 115 - i % N);
}

CASE(work_items_without_ids) {
  auto count = [=](int slot) SYCL_ESIMD_FUNCTION {
    es::atomic_update<es::atomic_op::inc, uint32_t, 1>(reinterpret_cast<uint32_t *>(out), simd<uint32_t, 1>(4 * slot));
  };
  q.parallel_for(Range(96, 8), [=](Item) SYCL_ESIMD_KERNEL { count(0); }).wait();
  q.parallel_for(sycl::nd_range<3>({4, 6, 2}, {2, 3, 2}), [=](sycl::nd_item<3> item) SYCL_ESIMD_KERNEL {
     count(1 + item.get_local_id(2));
   }).wait();
  for (int i = 0; i < 3; ++i) check::equal("count", i, out[i], i ? 24 : 96);
}
