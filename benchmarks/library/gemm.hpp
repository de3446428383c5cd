// C = A x B in half precision, with DPAS. A work-item keeps a tile of Down x Across blocks of 8 x 16 sums.
#pragma once
#include "common.hpp"

template <int Down, int Across> struct Gemm {
  static bool run(Bench &bench) {
    constexpr int height = 8 * Down, width = 16 * Across;
    const int n = 128 * bench.size, columns = n / width;
    const half *a = bench.filled<half>(n * n), *b = bench.filled<half>(n * n);
    float *c = bench.filled<float>(n * n);
    bench.launch<Gemm>(n / height * columns, 2, [=](Item item) SYCL_ESIMD_KERNEL {
      const int top = item.get_global_id(0) / columns * height, left = item.get_global_id(0) % columns * width;
      simd<float, height * width> sums = 0;
      for (int k = 0; k < n; k += 32) {
#pragma unroll
        for (int step = 0; step < 32; step += 16) {
          simd<half, height * 16> rows = load_2d<half, 16, height>(a, 2 * n - 1, n - 1, 2 * n - 1, k + step, top);
#pragma unroll
          for (int x = 0; x < Across; ++x) {
            simd<half, 256> block = load_2d<half, 16, 16, 1, false, true>(b, 2 * n - 1, n - 1, 2 * n - 1, left + 16 * x, k + step);
#pragma unroll
            for (int y = 0; y < Down; ++y) {
              auto own = sums.template select<128, 1>((x * Down + y) * 128);
              own = xmx::dpas<8, 8, float>(own.read(), block, rows.template select<128, 1>(128 * y).read());
            }
          }
        }
      }
#pragma unroll
      for (int x = 0; x < Across; ++x)
#pragma unroll
        for (int y = 0; y < Down; ++y)
          store_2d<float, 16, 8>(c, 4 * n - 1, n - 1, 4 * n - 1, left + 16 * x, top + 8 * y,
                                 sums.template select<128, 1>((x * Down + y) * 128).read());
    });
    for (int i = 0; i < n * n; i += n + 37) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += float(a[i / n * n + k]) * float(b[k * n + i % n]);
      if (!is_near(c[i], sum)) return false;
    }
    return true;
  }
};
