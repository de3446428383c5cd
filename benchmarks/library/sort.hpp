// A bitonic network sorts each vector of N keys in registers.
#pragma once
#include "common.hpp"

// Puts in order the keys that are Distance apart: upwards in every other run of Run keys, and downwards in the rest.
template <int Run, int Distance, class T, int N> ESIMD_INLINE void compare_all(simd<T, N> &keys) {
  constexpr int pairs = N / 2 / Distance;
  auto matrix = keys.template bit_cast_view<T, pairs, 2 * Distance>();
  auto left = matrix.template select<pairs, 1, Distance, 1>(0, 0), right = matrix.template select<pairs, 1, Distance, 1>(0, Distance);
  const simd<T, N / 2> a = left, b = right, low = min(a, b), high = max(a, b);
  const simd_mask<N / 2> is_upwards = (simd<uint16_t, N / 2>(0, 1) & Run / 2) == 0;
  left = merge(low, high, is_upwards);
  right = merge(high, low, is_upwards);
  if constexpr (Distance > 1) compare_all<Run, Distance / 2>(keys);
  else if constexpr (Run < N) compare_all<2 * Run, Run>(keys);
}

template <class T, int N> struct Sort {
  static bool run(Bench &bench) {
    const int count = 16 * bench.size;
    T *given = bench.filled<T>(count * N), *sorted = bench.filled<T>(count * N);
    bench.launch<Sort>(count, 1, [=](Item item) SYCL_ESIMD_KERNEL {
      simd<T, N> keys(given + item.get_global_id(0) * N);
      compare_all<2, 1>(keys);
      keys.copy_to(sorted + item.get_global_id(0) * N);
    });
    for (int i = 0; i < count; ++i) std::sort(given + i * N, given + (i + 1) * N);
    return std::equal(given, given + count * N, sorted);
  }
};
