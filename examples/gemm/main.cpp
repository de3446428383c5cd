// Multiplies ragged matrices in all four transpose cases, and compares each result with a plain loop's.
#include "gemm.hpp"
#include <cstdio>
#include <random>
#include <vector>

using Floats = std::vector<float, sycl::usm_allocator<float, sycl::usm::alloc::shared>>;

// Three elements of padding follow each row but the last.
struct Matrix {
  int stride;
  Floats values;

  Matrix(sycl::queue &queue, int rows, int columns)
      : stride(columns + 3), values(rows && columns ? (rows - 1) * stride + columns : 0, queue) {
    static std::minstd_rand random;
    for (float &value : values) value = int(random() % 17) - 8; // small integers, so that sums are exact
  }

  float at(int row, int column) const { return values[row * stride + column]; }
};

template <bool TransposeA, bool TransposeB>
bool is_right(sycl::queue &queue, int m, int n, int k, float beta) {
  const float alpha = 0.5;
  const Matrix a(queue, TransposeA ? k : m, TransposeA ? m : k);
  const Matrix b(queue, TransposeB ? n : k, TransposeB ? k : n);
  Matrix c(queue, m, n);

  Floats expected = c.values;
  for (int row = 0; row < m; ++row)
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int inner = 0; inner < k; ++inner)
        sum += (TransposeA ? a.at(inner, row) : a.at(row, inner)) *
               (TransposeB ? b.at(column, inner) : b.at(inner, column));
      expected[row * c.stride + column] = alpha * sum + beta * c.at(row, column);
    }

  const gemm::Problem problem{
      m, n, k, alpha, a.values.data(), a.stride, b.values.data(), b.stride, beta, c.values.data(), c.stride};
  gemm::multiply<TransposeA, TransposeB>(queue, problem).wait_and_throw();
  if (c.values == expected) return true;
  std::printf("wrong: %c%c, m = %d, n = %d, k = %d, beta = %g\n", "NT"[TransposeA], "NT"[TransposeB], m, n, k,
              beta);
  return false;
}

bool is_refused(sycl::queue &queue, int m, int lda, int ldb, int ldc) {
  try {
    gemm::multiply<false, false>(queue, {m, 4, 4, 0, nullptr, lda, nullptr, ldb, 0, nullptr, ldc});
  } catch (const std::invalid_argument &) {
    return true;
  }
  std::printf("not refused: m = %d, lda = %d, ldb = %d, ldc = %d\n", m, lda, ldb, ldc);
  return false;
}

int main() {
  sycl::queue queue;
  const int sizes[][3] = {{64, 64, 64}, {135, 95, 71}, {17, 53, 10}, {1, 1, 1},
                          {9, 33, 0},   {0, 5, 5},     {5, 0, 5}};
  bool passed = is_refused(queue, -1, 4, 4, 4) && is_refused(queue, 0, 3, 4, 4) &&
                is_refused(queue, 0, 4, 3, 4) && is_refused(queue, 0, 4, 4, 3);
  for (const auto [m, n, k] : sizes)
    for (const float beta : {0.0f, -2.0f}) {
      passed &= is_right<false, false>(queue, m, n, k, beta);
      passed &= is_right<false, true>(queue, m, n, k, beta);
      passed &= is_right<true, false>(queue, m, n, k, beta);
      passed &= is_right<true, true>(queue, m, n, k, beta);
    }
  std::puts(passed ? "PASS" : "FAIL");
  return !passed;
}
