// As defects.cpp, for those that need the flags of `invoke_simd`.
#include "../cpu/programs/cases.hpp"
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>

namespace ox = sycl::ext::oneapi::experimental;

#define INVOKED [[intel::device_indirectly_callable]] SYCL_EXTERNAL void __regcall

template <int Lanes, auto Function> void invoke(sycl::queue &q, int *out) {
  q.parallel_for(Range(Lanes, Lanes), [=](Item it) [[sycl::reqd_sub_group_size(Lanes)]] {
     ox::invoke_simd(it.get_sub_group(), Function, ox::uniform(uint64_t(out)));
   }).wait();
}

INVOKED store_sixteen(uint64_t address) SYCL_ESIMD_FUNCTION {
  simd<uint64_t, 16> addresses = simd<uint64_t, 16>(0, 4) + address;
  ex::raw_sends(addresses, simd<uint32_t, 16>(1, 1), 0, 0x8000584, 4, 0xF, 4, 2);
}

CASE(masked_raw_send__store) {
  invoke<8, store_sixteen>(q, out);
  for (int i = 0; i < 16; ++i) check::equal("stored", i, out[i], 1 + i);
}

INVOKED copy_positive(uint64_t address) SYCL_ESIMD_FUNCTION {
  es::properties hints{es::cache_hint_L1<es::cache_hint::write_back>, es::cache_hint_L2<es::cache_hint::write_back>};
  int *numbers = reinterpret_cast<int *>(address);
  simd<int, 32> values(numbers);
  es::scatter<int, 32>(numbers + 64, simd<uint32_t, 32>(0, 4), values, values > 0, hints);
}

CASE(masked_comparison__thirty_two) {
  for (int i = 0; i < 32; ++i) out[i] = i % 3 - 1;
  invoke<8, copy_positive>(q, out);
  for (int i = 0; i < 32; ++i) check::equal("copied", i, out[64 + i], i % 3 == 2);
}

INVOKED divide_sixteen(uint64_t address) SYCL_ESIMD_FUNCTION {
  float *numbers = reinterpret_cast<float *>(address);
  simd<float, 16> divisors(numbers + 16);
  es::div_ieee(es::merge(simd<float, 16>(numbers), divisors, simd<float, 16>(numbers) > 1), divisors).copy_to(numbers + 32);
}

CASE(invoked_division__beside_a_zero) {
  float *numbers = reinterpret_cast<float *>(out);
  for (int i = 0; i < 16; ++i) numbers[i] = 10000 + i, numbers[16 + i] = i % 4 == 2 ? -2e-32f : 3;
  numbers[1] = numbers[17] = 0;
  invoke<8, divide_sixteen>(q, out);
  for (int i = 0; i < 16; i += 2)
    check::equal("quotient", i, out[32 + i], sycl::bit_cast<int>(numbers[i] / numbers[16 + i]));
}

__attribute__((noinline)) void count_call(int *calls) SYCL_ESIMD_FUNCTION { ++*calls; }

INVOKED pick_after_call(uint64_t address) SYCL_ESIMD_FUNCTION {
  int *numbers = reinterpret_cast<int *>(address);
  simd<int, 32> whole(numbers);
  simd<int, 8> part(numbers + 3);
  count_call(numbers + 64);
  numbers[65] = part[3], whole.copy_to(numbers + 128), part.copy_to(numbers + 192);
}

CASE(load_inside_access__before_a_call) {
  out[6] = 7;
  invoke<8, pick_after_call>(q, out);
  check::equal("calls", 0, out[64], 1), check::equal("lane", 0, out[65], 7);
}

#ifdef TOO_WIDE
CASE(too_wide) { invoke<32, pick_after_call>(q, out); }
#endif

template <class T, int N> void compare_lanes(uint64_t address) SYCL_ESIMD_FUNCTION {
  int *numbers = reinterpret_cast<int *>(address);
  simd<T, N> values = simd<int, N>(numbers), chosen = 7;
  chosen.merge(values, values > 0);
  simd<int, N>(chosen).copy_to(numbers + 256);
}

#define COMPARING(name, T, N)                                                                                \
  INVOKED compare_##name(uint64_t address) SYCL_ESIMD_FUNCTION { compare_lanes<T, N>(address); }             \
  CASE(masked_comparison__##name) {                                                                          \
    for (int i = 0; i < N; ++i) out[i] = i % 3 - 1;                                                          \
    invoke<8, compare_##name>(q, out);                                                                       \
    for (int i = 0; i < N; ++i) check::equal("chosen", i, out[256 + i], i % 3 == 2 ? 1 : 7);                 \
  }

COMPARING(longs, int64_t, 19)
COMPARING(ints, int, 64)
COMPARING(odd_floats, float, 131)

template <int N> void mark_equals(uint64_t address) SYCL_ESIMD_FUNCTION {
  es::properties hints{es::cache_hint_L1<es::cache_hint::write_back>, es::cache_hint_L2<es::cache_hint::write_back>};
  auto *longs = reinterpret_cast<int64_t *>(address);
  auto equal = es::block_load<int64_t, N>(longs) == es::block_load<int64_t, N>(longs + 32);
  es::scatter<int, N>(reinterpret_cast<int *>(longs + 64), simd<uint32_t, N>(0, 4), simd<int, N>(1), equal, hints);
}

// Both sides come from memory, so LLVM would join the parts again.
#define LOADED(N)                                                                                            \
  INVOKED mark_##N(uint64_t address) SYCL_ESIMD_FUNCTION { mark_equals<N>(address); }                        \
  CASE(masked_comparison__loaded_##N) {                                                                      \
    for (int i = 0; i < N; ++i) out[2 * i] = i % 3;                                                          \
    invoke<8, mark_##N>(q, out);                                                                             \
    for (int i = 0; i < N; ++i) check::equal("mark", i, out[128 + i], i % 3 == 0);                           \
  }

LOADED(16)
LOADED(24)

INVOKED mark_low_words(uint64_t address) SYCL_ESIMD_FUNCTION {
  es::properties hints{es::cache_hint_L1<es::cache_hint::write_back>, es::cache_hint_L2<es::cache_hint::write_back>};
  auto *longs = reinterpret_cast<int64_t *>(address);
  simd<short, 16> words = es::block_load<int64_t, 16>(longs);
  es::scatter<int, 16>(reinterpret_cast<int *>(longs + 64), simd<uint32_t, 16>(0, 4), simd<int, 16>(1), words == 0, hints);
}

CASE(masked_comparison__strided) {
  for (int i = 0; i < 16; ++i) out[2 * i] = i % 3;
  invoke<8, mark_low_words>(q, out);
  for (int i = 0; i < 16; ++i) check::equal("mark", i, out[128 + i], i % 3 == 0);
}

[[intel::device_indirectly_callable]] SYCL_EXTERNAL ox::simd<int64_t, 32> __regcall
masked_by_bytes(ox::simd<int64_t, 32> given) SYCL_ESIMD_FUNCTION {
  simd<int64_t, 32> values = given;
  return values & simd<int64_t, 32>(values.bit_cast_view<int8_t>().select<32, 4>(5).read());
}

INVOKED pick_row(uint64_t address) SYCL_ESIMD_FUNCTION {
  int *numbers = reinterpret_cast<int *>(address);
  simd<int, 64> rows[40];
  for (int row = 0; row < numbers[0]; ++row) rows[row] = simd<int, 64>(100 * row, 1);
  rows[numbers[1]].copy_to(numbers + 64);
}

CASE(invoked_stack__rows) {
  out[0] = 40, out[1] = 39;
  invoke<16, pick_row>(q, out);
  for (int i = 0; i < 64; ++i) check::equal("lane", i, out[64 + i], 3900 + i);
}

CASE(returned_parts__longs) {
  int64_t *longs = reinterpret_cast<int64_t *>(out);
  for (int i = 0; i < 32; ++i) longs[i] = 0x0123456789ABCDEF * uint64_t(i + 1);
  q.parallel_for(Range(32, 32), [=](Item it) [[sycl::reqd_sub_group_size(32)]] {
     const size_t lane = it.get_local_id(0);
     longs[32 + lane] = ox::invoke_simd(it.get_sub_group(), masked_by_bytes, longs[lane]);
   }).wait();
  for (int i = 0; i < 32; ++i)
    check::equal("result", i, longs[32 + i], longs[i] & reinterpret_cast<int8_t *>(out)[5 + 4 * i]);
}
