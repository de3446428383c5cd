// C = alpha * op(A) * op(B) + beta * C, for row-major matrices of float in USM.
#pragma once

#include "kernel.hpp"
#include <stdexcept>

namespace gemm {

// op(A) is m x k, op(B) is k x n and C is m x n. A leading dimension counts the elements from one stored row
// to the next. With beta = 0, C is not read. With alpha = 0, A and B are not.
struct Problem {
  int m, n, k;
  float alpha;
  const float *a;
  int lda;
  const float *b;
  int ldb;
  float beta;
  float *c;
  int ldc;
};

// The default tile takes 2.25 KiB of registers, and the smallest GPUs have 4.
template <bool TransposeA, bool TransposeB, int M = 8, int N = 32, int K = 8>
sycl::event multiply(sycl::queue &queue, const Problem &problem) {
  const auto [m, n, k, alpha, a, lda, b, ldb, beta, c, ldc] = problem;
  if (m < 0 || n < 0 || k < 0) throw std::invalid_argument("gemm: m, n and k must not be negative");
  if (lda < (TransposeA ? m : k)) throw std::invalid_argument("gemm: lda is less than a row of A");
  if (ldb < (TransposeB ? k : n)) throw std::invalid_argument("gemm: ldb is less than a row of B");
  if (ldc < n) throw std::invalid_argument("gemm: ldc is less than a row of C");
  if (m == 0 || n == 0) return {};

  // The tiles of a work-group lie one below the other, so they share B's tiles in the cache.
  constexpr size_t group = 16;
  const auto covering = [](size_t length, size_t piece) { return (length + piece - 1) / piece; };
  const sycl::nd_range<2> tiles({covering(n, N), covering(m, group * M) * group}, {1, group});
  return queue.parallel_for(
      tiles, Kernel<M, N, K, TransposeA, TransposeB>{m, n, k, alpha, a, lda, b, ldb, beta, c, ldc});
}

} // namespace gemm
