// The ESIMD kernel. Each work-item computes one M x N tile of C, and adds K products to it in a step.
#pragma once

#include <numeric>
#include <sycl/esimd_tiles.hpp>
#include <sycl/sycl.hpp>

namespace gemm {
namespace esimd = sycl::ext::intel::esimd;
using esimd_tiles::matrix;
using esimd_tiles::tile;
using esimd_tiles::unroll;

// Deals the elements out to `Piles` piles, which transposes rows of that width. It goes by twos, as a GPU
// reads registers at strides of 4 at most, and a wider stride costs an instruction for every few elements.
template <int Piles, int Size> ESIMD_INLINE esimd::simd<float, Size> deal(esimd::simd<float, Size> values) {
  if constexpr (Piles == 1) {
    return values;
  } else {
    constexpr int Now = Piles % 2 ? Piles : 2, Pile = Size / Now;
    esimd::simd<float, Size> dealt;
    unroll<Now>([&](int pile) {
      dealt.template select<Pile, 1>(pile * Pile) = values.template select<Pile, Now>(pile);
    });
    return deal<Piles / Now>(dealt);
  }
}

template <bool IsWhole, int Rows, int Columns>
ESIMD_INLINE tile<float, Rows, Columns> fetch(matrix<const float> from, int row, int column) {
  if constexpr (IsWhole) return esimd_tiles::load_whole<Rows, Columns>(from, row, column);
  else return esimd_tiles::load<Rows, Columns>(from, row, column);
}

// A tile of the transpose of `from`. It comes in bands of 8 stored rows, as the tails of more would spill.
template <bool IsWhole, int Rows, int Columns>
ESIMD_INLINE tile<float, Rows, Columns> fetch_transposed(matrix<const float> from, int row, int column) {
  constexpr int Band = std::gcd(Columns, 8), Bands = Columns / Band;
  esimd::simd<float, Columns * Rows> flat;
  unroll<Bands>([&](int number) {
    const int first = number * Band;
    const auto band = fetch<IsWhole, Band, Rows>(from, column + first, row);
    unroll<Band>(
        [&](int index) { flat.template select<Rows, 1>((first + index) * Rows) = band.rows[index]; });
  });
  flat = deal<Rows>(flat);
  tile<float, Rows, Columns> turned;
  unroll<Rows>([&](int index) { turned.rows[index] = flat.template select<Columns, 1>(index * Columns); });
  return turned;
}

template <int M, int N, int K, bool TransposeA, bool TransposeB> struct Kernel {
  static_assert(M > 0 && N > 0 && K > 0, "a tile's sides must be positive");
  using Sums = tile<float, M, N>;

  int m, n, k;
  float alpha;
  const float *a;
  int lda;
  const float *b;
  int ldb;
  float beta;
  float *c;
  int ldc;

  void operator()(sycl::nd_item<2> item) const SYCL_ESIMD_KERNEL {
    const size_t row = item.get_global_id(1) * M, column = item.get_global_id(0) * N;
    if (row >= size_t(m) || column >= size_t(n)) return;
    const matrix<float> target{c, m, n, ldc};
    Sums result = zeros();
    if (alpha != 0 && k > 0) add_scaled(result, alpha, product(row, column));
    if (beta != 0) add_scaled(result, beta, esimd_tiles::load<M, N>(target, row, column));
    esimd_tiles::store(target, row, column, result);
  }

  ESIMD_INLINE Sums product(int row, int column) const {
    Sums sums = zeros();
    int remaining = k;
    if (m - row >= M && n - column >= N)
      for (; remaining >= K; remaining -= K) step<true>(sums, row, column, k - remaining);
    for (; remaining > 0; remaining -= K) step<false>(sums, row, column, k - remaining);
    return sums;
  }

  // K outer products, so that neighbouring additions do not wait for each other.
  template <bool IsWhole> ESIMD_INLINE void step(Sums &sums, int row, int column, int depth) const {
    tile<float, K, N> right;
    if constexpr (TransposeB) right = fetch_transposed<IsWhole, K, N>({b, n, k, ldb}, depth, column);
    else right = fetch<IsWhole, K, N>({b, k, n, ldb}, depth, column);
    // A is used one element at a time, so it stays as it lies in memory.
    tile<float, TransposeA ? K : M, TransposeA ? M : K> left;
    if constexpr (TransposeA) left = fetch<IsWhole, K, M>({a, k, m, lda}, depth, row);
    else left = fetch<IsWhole, M, K>({a, m, k, lda}, row, depth);
    unroll<K>([&](int inner) {
      unroll<M>([&](int index) {
        const float factor = left.rows[TransposeA ? inner : index][TransposeA ? index : inner];
        sums.rows[index] += factor * right.rows[inner];
      });
    });
  }

  static ESIMD_INLINE Sums zeros() {
    Sums sums;
    unroll<M>([&](int index) { sums.rows[index] = 0; });
    return sums;
  }

  static ESIMD_INLINE void add_scaled(Sums &sums, float factor, const Sums &terms) {
    unroll<M>([&](int index) { sums.rows[index] += factor * terms.rows[index]; });
  }
};

} // namespace gemm
