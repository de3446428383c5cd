// y = W x in half precision. W has integers of Bits bits, and a scale for each Span of them.
#pragma once
#include "common.hpp"

template <int Bits, int Span, int Rows, int Unroll> struct Gemv {
  static bool run(Bench &bench) {
    constexpr int per_byte = 8 / Bits, bytes = Span / per_byte, mask = (1 << Bits) - 1, zero = 1 << (Bits - 1), width = 2048;
    const int height = 64 * bench.size;
    const uint8_t *weights = bench.filled<uint8_t>(height * width / per_byte);
    const half *scales = bench.filled<half>(height * width / Span), *x = bench.filled<half>(width);
    half *y = bench.filled<half>(height);
    bench.launch<Gemv>(height / Rows, 2, [=](Item item) SYCL_ESIMD_KERNEL {
      const int first = item.get_global_id(0) * Rows;
      simd<float, Rows * Span> sums = 0;
      for (int start = 0; start < width; start += Unroll * Span) {
#pragma unroll
        for (int step = 0; step < Unroll; ++step) {
          const int column = start + step * Span;
          simd<float, Span> inputs = block_load<half, Span>(x + column);
#pragma unroll
          for (int row = 0; row < Rows; ++row) {
            const int at = (first + row) * width + column;
            simd<uint8_t, bytes> packed = block_load<uint8_t, bytes>(weights + at / per_byte);
            simd<half, Span> unpacked;
#pragma unroll
            for (int part = 0; part < per_byte; ++part) unpacked.template select<bytes, per_byte>(part) = packed >> (part * Bits) & mask;
            sums.template select<Span, 1>(row * Span) += inputs * convert<float>((unpacked - half(zero)) * scales[at / Span]);
          }
        }
      }
#pragma unroll
      for (int row = 0; row < Rows; ++row) y[first + row] = reduce<float>(sums.template select<Span, 1>(row * Span).read(), std::plus<>());
    });
    for (int row = 0; row < height; row += 7) {
      float sum = 0;
      for (int at = row * width; at < (row + 1) * width; ++at)
        sum += ((weights[at / per_byte] >> at % per_byte * Bits & mask) - zero) * float(scales[at / Span]) * float(x[at % width]);
      if (!is_near(y[row], sum)) return false;
    }
    return true;
  }
};
