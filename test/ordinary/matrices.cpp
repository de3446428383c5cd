// joint_matrix, in the shapes of pvc and bmg.
#include "../cpu/programs/cases.hpp"

namespace mx = sycl::ext::oneapi::experimental::matrix;
namespace ix = sycl::ext::intel::experimental::matrix;
using mx::layout, mx::use, sycl::ext::oneapi::bfloat16;

template <class T> auto global(T *pointer) {
  return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(pointer);
}

// C = 2 * (1 + A x B) + row, where A is 16 x 2K and B is 2K x 32.
template <class Stored, class Sum, int K, layout OfB, int Size = 16, class Element = Stored> void product(sycl::queue &q) {
  constexpr int rows = 16, columns = 32, inner = 2 * K, packed = OfB == layout::ext_intel_packed ? 4 / sizeof(Stored) : 1;
  check::Arena memory{q};
  Stored *a = memory.array<Stored>(rows * inner), *b = memory.array<Stored>(inner * columns);
  Sum *c = memory.array<Sum>(rows * columns);
  auto left = [](int m, int k) { return int(Stored((3 * m + k) % 7 - 3)); };
  auto right = [](int k, int n) { return int(Stored((5 * k + n) % 9 - 4)); };
  for (int k = 0; k < inner; ++k) {
    for (int m = 0; m < rows; ++m) a[m * inner + k] = left(m, k);
    for (int n = 0; n < columns; ++n) b[(k / packed * columns + n) * packed + k % packed] = right(k, n);
  }
  q.parallel_for(sycl::nd_range<2>({2, 2 * Size}, {1, 2 * Size}), [=](sycl::nd_item<2> it) [[sycl::reqd_sub_group_size(Size)]] {
     auto team = it.get_sub_group();
     int m = 8 * it.get_group(0), n = 16 * team.get_group_linear_id();
     mx::joint_matrix<sycl::sub_group, Element, use::a, 8, K, layout::row_major> tile_a;
     mx::joint_matrix<sycl::sub_group, Element, use::b, K, 16, OfB> tile_b;
     mx::joint_matrix<sycl::sub_group, Sum, use::accumulator, 8, 16> sums;
     mx::joint_matrix_fill(team, sums, 1);
     for (int k = 0; k < inner; k += K) {
       mx::joint_matrix_load(team, tile_a, global(a + m * inner + k), inner);
       mx::joint_matrix_load(team, tile_b, global(b + k * columns + n * packed), columns * packed);
       mx::joint_matrix_mad(team, sums, tile_a, tile_b, sums);
     }
     mx::joint_matrix_apply(team, sums, [](Sum &x) { x *= 2; });
     ix::joint_matrix_apply(team, sums, [=](Sum &x, size_t row, size_t) { x += m + row; });
     mx::joint_matrix_store(team, sums, global(c + n * rows + m), rows, layout::col_major);
   }).wait();
  for (int m = 0; m < rows; ++m)
    for (int n = 0; n < columns; ++n) {
      int sum = 1;
      for (int k = 0; k < inner; ++k) sum += left(m, k) * right(k, n);
      check::near("c", m * columns + n, c[n * rows + m], 2 * sum + m);
    }
}

CASE(bfloat) { product<bfloat16, float, 16, layout::ext_intel_packed>(q); }
CASE(halves) { product<sycl::half, float, 16, layout::row_major, 32>(q); }
CASE(bytes) { product<int8_t, int, 32, layout::ext_intel_packed>(q); }
CASE(unsigned_bytes) { product<uint8_t, int, 32, layout::ext_intel_packed>(q); }
CASE(tensor_floats) { product<float, float, 8, layout::row_major, 16, mx::precision::tf32>(q); }

CASE(clipped) { // a matrix of 5 x 10 in a tile of 8 x 16
  check::Arena memory{q};
  float *in = memory.array<float>(5 * 16, 3), *result = memory.array<float>(2 * 8 * 16, -1);
  q.parallel_for(Range(16, 16), [=](Item it) [[sycl::reqd_sub_group_size(16)]] {
     auto team = it.get_sub_group();
     mx::joint_matrix<sycl::sub_group, float, use::accumulator, 8, 16> tile;
     ix::joint_matrix_load_checked(team, tile, global(in), 16, layout::row_major, 5, 10, 0, 0);
     mx::joint_matrix_store(team, tile, global(result), 16, layout::row_major);
     ix::joint_matrix_store_checked(team, tile, global(result + 128), 16, layout::row_major, 6, 12, 1, 2);
   }).wait();
  for (int i = 0; i < 128; ++i) {
    int row = i / 16, column = i % 16;
    check::near("loaded", i, result[i], row < 5 && column < 10 ? 3 : 0);
    check::near("stored", i, result[128 + i], row >= 1 && row < 6 && column >= 2 && column < 12 ? 3 : -1);
  }
}
