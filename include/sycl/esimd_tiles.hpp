// Moves tiles between row-major matrices in USM and ESIMD registers, with block messages.
//
// No function touches a byte outside the matrix or between its rows, and a matrix needs only the alignment of
// its element. `row` and `column` name a tile's first element and must not be negative.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sycl/ext/intel/esimd.hpp>
#include <type_traits>
#include <utility>

namespace esimd_tiles {

template <class T> struct matrix {
  T *data;
  int rows, columns;
  std::ptrdiff_t stride; // elements from one row to the next: the leading dimension
};

namespace detail {
template <class Body, int... Indices>
ESIMD_INLINE void call_each(Body &body, std::integer_sequence<int, Indices...>) {
  [[clang::always_inline]] (body(Indices), ...);
}
} // namespace detail

// Calls body(0) to body(Count - 1). `#pragma unroll` acts only in the back end: until then it leaves a tile
// in memory, where `esimd-run --check` would guard every use of it.
template <int Count, class Body> ESIMD_INLINE void unroll(Body body) {
  detail::call_each(body, std::make_integer_sequence<int, Count>());
}

// It stays in registers as long as rows are picked by constants, as `unroll` picks them.
template <class T, int Rows, int Columns> struct tile {
  sycl::ext::intel::esimd::simd<T, Columns> rows[Rows];

  tile() = default;
  // The implicit copies would be loops.
  ESIMD_INLINE tile(const tile &other) { *this = other; }
  ESIMD_INLINE tile &operator=(const tile &other) {
    unroll<Rows>([&](int row) { rows[row] = other.rows[row]; });
    return *this;
  }
};

namespace detail {
namespace esimd = sycl::ext::intel::esimd;

constexpr int oword = 16; // bytes

// The largest power of two below `width`.
constexpr int narrower(int width) { return width <= 2 ? 1 : 2 * narrower((width + 1) / 2); }

template <class T> ESIMD_INLINE T *corner(matrix<T> in, int row, int column) {
  return in.data + row * in.stride + column;
}

template <int Columns, class T> ESIMD_INLINE esimd::simd<T, Columns> load_row(const T *start) {
  return esimd::block_load<T, Columns>(start, esimd::overaligned<sizeof(T)>);
}

// Each row's distance from the first, in bytes.
template <int Rows> using row_offsets = esimd::simd<std::int64_t, Rows>;

template <int Columns, class T, int Rows>
ESIMD_INLINE tile<T, Rows, Columns> load_rows(const T *corner, row_offsets<Rows> offsets) {
  tile<T, Rows, Columns> values;
  unroll<Rows>([&](int row) {
    const char *start = reinterpret_cast<const char *>(corner) + std::int64_t(offsets[row]);
    values.rows[row] = load_row<Columns>(reinterpret_cast<const T *>(start));
  });
  return values;
}

template <int Alignment, class T, int Rows, int Columns>
ESIMD_INLINE void store_rows(T *corner, std::ptrdiff_t stride, int rows,
                             const tile<T, Rows, Columns> &values) {
  unroll<Rows>([&](int row) {
    if (row < rows)
      esimd::block_store(corner + row * stride, values.rows[row], esimd::overaligned<Alignment>);
  });
}

// Copies `Count` columns between tiles.
template <int Count, class T, int Rows, int ToColumns, int FromColumns>
ESIMD_INLINE void copy_columns(tile<T, Rows, ToColumns> &to, int to_first, tile<T, Rows, FromColumns> from,
                               int from_first) {
  unroll<Rows>([&](int row) {
    to.rows[row].template select<Count, 1>(to_first) =
        from.rows[row].template replicate_w<1, Count>(from_first);
  });
}

// Fewer than `Columns` columns, as strips whose widths are falling powers of two: 13 = 8 + 4 + 1. The narrow
// strips move right to make room for a wide one, so no register is indexed by a variable.
template <int Columns, class T, int Rows>
ESIMD_INLINE tile<T, Rows, Columns> load_tail(const T *corner, row_offsets<Rows> offsets, int columns) {
  tile<T, Rows, Columns> values;
  unroll<Rows>([&](int row) { values.rows[row] = 0; });
  if constexpr (Columns > 1) {
    constexpr int Strip = narrower(Columns);
    const int taken = columns & Strip;
    const auto rest = load_tail<Strip>(corner + taken, offsets, columns - taken);
    if (taken) {
      copy_columns<Strip>(values, 0, load_rows<Strip>(corner, offsets), 0);
      copy_columns<Columns - Strip>(values, Strip, rest, 0);
    } else {
      copy_columns<Strip>(values, 0, rest, 0);
    }
  }
  return values;
}

template <class T, int Rows, int Columns>
ESIMD_INLINE void store_tail(T *corner, std::ptrdiff_t stride, int rows, int columns,
                             const tile<T, Rows, Columns> &values) {
  if constexpr (Columns > 1) {
    constexpr int Strip = narrower(Columns);
    const int taken = columns & Strip;
    tile<T, Rows, Strip> rest;
    copy_columns<Strip>(rest, 0, values, 0);
    if (taken) {
      store_rows<sizeof(T)>(corner, stride, rows, rest);
      copy_columns<Columns - Strip>(rest, 0, values, Strip);
    }
    store_tail(corner + taken, stride, rows, columns - taken, rest);
  }
}
} // namespace detail

// The tile must lie wholly inside the matrix. There is no test and no branch, which suits an inner loop.
template <int Rows, int Columns, class T>
ESIMD_INLINE tile<std::remove_const_t<T>, Rows, Columns> load_whole(matrix<T> from, int row, int column) {
  tile<std::remove_const_t<T>, Rows, Columns> values;
  const T *start = detail::corner(from, row, column);
  unroll<Rows>([&](int index) {
    values.rows[index] = detail::load_row<Columns>(start);
    start += from.stride;
  });
  return values;
}

// Elements outside the matrix are zero.
template <int Rows, int Columns, class T>
ESIMD_INLINE tile<std::remove_const_t<T>, Rows, Columns> load(matrix<T> from, int row, int column) {
  const int rows = from.rows - row, columns = rows > 0 && from.columns > column ? from.columns - column : 0;
  const T *corner = detail::corner(from, row, column);
  // Rows past the end read the first row again: a branch around each load would make it wait for the last.
  detail::esimd::simd<int, Rows> indices(0, 1);
  indices.merge(0, indices >= rows);
  const detail::row_offsets<Rows> offsets =
      detail::row_offsets<Rows>(indices) * std::int64_t(from.stride * sizeof(T));
  auto values = columns >= Columns ? detail::load_rows<Columns>(corner, offsets)
                                   : detail::load_tail<Columns>(corner, offsets, columns);
  if (rows < Rows) {
    unroll<Rows>([&](int index) {
      if (index >= rows) values.rows[index] = 0;
    });
  }
  return values;
}

// Elements outside the matrix are dropped.
template <class T, int Rows, int Columns>
ESIMD_INLINE void store(matrix<T> to, int row, int column, const tile<T, Rows, Columns> &values) {
  const int rows = to.rows - row, columns = to.columns - column;
  if (rows <= 0 || columns <= 0) return;
  T *corner = detail::corner(to, row, column);
  // Before Xe-HPG, a block store must start on an oword; the back end scatters one that may not.
  const auto address_bits = reinterpret_cast<std::uintptr_t>(corner) | to.stride * sizeof(T);
  if (columns < Columns) detail::store_tail(corner, to.stride, rows, columns, values);
  else if (address_bits % detail::oword) detail::store_rows<sizeof(T)>(corner, to.stride, rows, values);
  else detail::store_rows<detail::oword>(corner, to.stride, rows, values);
}

} // namespace esimd_tiles
