// Flash attention in half precision. A work-item has Queries rows, and its group shares each block of keys in SLM.
#pragma once
#include "common.hpp"

template <int Head, int Keys, int Queries, bool Causal> struct Attention {
  static bool run(Bench &bench) {
    constexpr int group = 4, share = Keys * Head / group;
    const int length = 64 * bench.size;
    const float scale = 1 / std::sqrt(float(Head));
    const half *q = bench.filled<half>(length * Head), *k = bench.filled<half>(length * Head), *v = bench.filled<half>(length * Head);
    half *out = bench.filled<half>(length * Head);
    bench.launch<Attention>(length / Queries, group, [=](Item item) SYCL_ESIMD_KERNEL {
      slm_init<2 * Keys * Head>();
      const int first = item.get_global_id(0) * Queries, own = item.get_local_id(0) * share;
      simd<half, Queries * Head> queries = block_load<half, Queries * Head>(q + first * Head);
      simd<float, Queries * Head> sums = 0;
      simd<float, Queries> highest = -1e30f, total = 0;
      for (int block = 0; block < length; block += Keys) {
        slm_block_store<half, share>(2 * own, block_load<half, share>(k + block * Head + own));
        barrier();
        simd<float, Queries * Keys> scores;
#pragma unroll
        for (int key = 0; key < Keys; ++key) {
          simd<float, Head> row = slm_block_load<half, Head>(2 * key * Head);
#pragma unroll
          for (int y = 0; y < Queries; ++y)
            scores[y * Keys + key] = scale * reduce<float>(row * convert<float>(queries.template select<Head, 1>(y * Head).read()), std::plus<>());
        }
        barrier();
#pragma unroll
        for (int y = 0; y < Queries; ++y) {
          simd<float, Keys> row = scores.template select<Keys, 1>(y * Keys);
          if (Causal) row.merge(-1e30f, simd<int, Keys>(block, 1) > first + y);
          const float before = highest[y], now = max(before, hmax<float>(row)), kept = exp(before - now);
          row = exp(row - now);
          highest[y] = now;
          total[y] = total[y] * kept + reduce<float>(row, std::plus<>());
          sums.template select<Head, 1>(y * Head) *= kept;
          scores.template select<Keys, 1>(y * Keys) = row;
        }
#pragma unroll
        for (int key = 0; key < Keys; ++key) {
          simd<float, Head> row = block_load<half, Head>(v + (block + key) * Head);
#pragma unroll
          for (int y = 0; y < Queries; ++y) sums.template select<Head, 1>(y * Head) += row * float(scores[y * Keys + key]);
        }
      }
#pragma unroll
      for (int y = 0; y < Queries; ++y)
        block_store<half, Head>(out + (first + y) * Head, convert<half>(sums.template select<Head, 1>(y * Head) / float(total[y])));
    });
    for (int y = 0; y < length; y += 13) {
      float total = 0, sum = 0;
      for (int key = 0; key < (Causal ? y + 1 : length); ++key) {
        float score = 0;
        for (int x = 0; x < Head; ++x) score += float(q[y * Head + x]) * float(k[key * Head + x]);
        total += std::exp(scale * score), sum += std::exp(scale * score) * float(v[key * Head + y % Head]);
      }
      if (!is_near(out[y * Head + y % Head], sum / total)) return false;
    }
    return true;
  }
};
