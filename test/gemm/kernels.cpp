// The kernels that test_against_numpy.py launches. Small tiles keep the checked translations quick.
#include "../../examples/gemm/gemm.hpp"

template <int M, int N, int K> void submit_products(sycl::queue &queue) {
  gemm::multiply<false, false, M, N, K>(queue, {});
  gemm::multiply<false, true, M, N, K>(queue, {});
  gemm::multiply<true, false, M, N, K>(queue, {});
  gemm::multiply<true, true, M, N, K>(queue, {});
}

// Moves one 2 x 12 tile, at the same place in two matrices of different sizes.
template <class T> struct CopyTile {
  const T *source;
  int source_rows, source_columns;
  T *target;
  int target_rows, target_columns;
  int row, column;

  void operator()() const SYCL_ESIMD_KERNEL {
    const esimd_tiles::matrix<const T> from{source, source_rows, source_columns, source_columns};
    const esimd_tiles::matrix<T> to{target, target_rows, target_columns, target_columns};
    esimd_tiles::store(to, row, column, esimd_tiles::load<2, 12>(from, row, column));
  }
};

void submit_all(sycl::queue &queue) {
  submit_products<2, 8, 2>(queue);
  submit_products<1, 3, 3>(queue);
  queue.single_task(CopyTile<short>{});
  queue.single_task(CopyTile<double>{});
}
