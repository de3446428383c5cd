// Ordinary kernels that call ESIMD functions with invoke_simd, and use their sub-groups around the calls.
#include "cases.hpp"
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>
namespace ox = sycl::ext::oneapi::experimental;
template <class T, int N = 16> using Lanes = ox::simd<T, N>;
#define CALLEE [[intel::device_indirectly_callable]] SYCL_EXTERNAL
#define WIDTH(n) [[sycl::reqd_sub_group_size(n)]]

CALLEE Lanes<float> __regcall addRow(const int *table, Lanes<float> lanes, int first) SYCL_ESIMD_FUNCTION {
  simd<int, 16> row(table + first); // LINE overrun
  return simd<float, 16>(lanes) + row;
}

CASE(uniform_and_varying) {
  for (int i = 0; i < 64; ++i) out[i] = 3 * i;
  q.parallel_for(Range(64, 32), [=](Item it) WIDTH(16) {
     int own = it.get_global_id(0);
     const int *table = out;
     out[64 + own] = ox::invoke_simd(it.get_sub_group(), addRow, ox::uniform(table), float(own), ox::uniform(own & ~15));
   }).wait();
  for (int i = 0; i < 64; ++i) check::equal("sum", i, out[64 + i], 4 * i);
}

CASE(overrun) {
  const int *table = sycl::malloc_shared<int>(24, q);
  q.parallel_for<class Overrunning>(Range(32, 16), [=](Item it) WIDTH(16) {
     int own = it.get_global_id(0);
     out[own] = ox::invoke_simd(it.get_sub_group(), addRow, ox::uniform(table), 0.0f, ox::uniform(own & ~15));
   }).wait();
}

CALLEE ox::simd_mask<unsigned char, 8> __regcall shiftMask(ox::simd_mask<unsigned char, 8> mask) SYCL_ESIMD_FUNCTION {
  ox::simd_mask<unsigned char, 8> shifted;
  for (int lane = 0; lane < 8; ++lane) shifted[lane] = bool(mask[(lane + 1) % 8]);
  return shifted;
}

CASE(masks) {
  q.parallel_for(Range(24, 24), [=](Item it) WIDTH(8) {
     int own = it.get_global_id(0);
     out[own] = ox::invoke_simd(it.get_sub_group(), shiftMask, own % 3 == 0) ? 5 : 7;
   }).wait();
  for (int i = 0; i < 24; ++i) check::equal("mask", i, out[i], (i / 8 * 8 + (i + 1) % 8) % 3 == 0 ? 5 : 7);
}

CALLEE double __regcall total(Lanes<double, 32> values, Lanes<short, 32> weights) SYCL_ESIMD_FUNCTION {
  return es::reduce<double>(simd<double, 32>(values) * simd<short, 32>(weights), std::plus<>());
}

CASE(uniform_result) {
  q.parallel_for(Range(64, 64), [=](Item it) WIDTH(32) {
     int own = it.get_global_id(0);
     out[own] = double(ox::invoke_simd(it.get_sub_group(), total, own + 0.5, short(2)));
   }).wait();
  for (int i = 0; i < 64; ++i) check::equal("total", i, out[i], i < 32 ? 32 * 32 : 32 * 96);
}

// The callee reads what its own lanes stored, and after a barrier what the other sub-group's callee did.
CALLEE Lanes<int> __regcall swapRows(int *rows, int own) SYCL_ESIMD_FUNCTION {
  (simd<int, 16>(rows + 16 * own) * 2).copy_to(rows + 16 * own);
  es::barrier();
  return simd<int, 16>(rows + 16 * (1 - own));
}

CASE(barrier_in_callee) {
  q.parallel_for(Range(64, 32), [=](Item it) WIDTH(16) {
     int own = it.get_global_id(0), row = it.get_sub_group().get_group_linear_id();
     int *rows = out + 32 * it.get_group(0);
     out[own] = own;
     int theirs = ox::invoke_simd(it.get_sub_group(), swapRows, ox::uniform(rows), ox::uniform(row));
     sycl::group_barrier(it.get_group());
     out[own] = theirs;
   }).wait();
  for (int i = 0; i < 64; ++i) check::equal("swapped", i, out[i], 2 * (i ^ 16));
}

CALLEE Lanes<int> __regcall triple(Lanes<int> lanes) SYCL_ESIMD_FUNCTION { return simd<int, 16>(lanes) * 3; }
CALLEE Lanes<int> __regcall negate(Lanes<int> lanes) SYCL_ESIMD_FUNCTION { return -simd<int, 16>(lanes); }

CASE(through_a_pointer) {
  q.parallel_for(Range(32, 16), [=](Item it) WIDTH(16) {
     auto *callee = it.get_group(0) ? negate : triple;
     out[it.get_global_id(0)] = ox::invoke_simd(it.get_sub_group(), callee, int(it.get_global_id(0)));
   }).wait();
  for (int i = 0; i < 32; ++i) check::equal("chosen", i, out[i], i < 16 ? 3 * i : -i);
}

CASE(group_functions) {
  constexpr int N = 32, RESULTS = 13;
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<int, 1> shared(N, h);
     h.parallel_for(Range(N, N), [=](Item it) WIDTH(16) {
       auto sub = it.get_sub_group();
       auto group = it.get_group();
       int own = it.get_local_id(0), value = ox::invoke_simd(sub, triple, own), *next = out + own * RESULTS;
       *next++ = sycl::reduce_over_group(sub, value, sycl::plus<>());
       *next++ = sycl::reduce_over_group(group, float(value), sycl::maximum<>());
       *next++ = sycl::exclusive_scan_over_group(sub, value, sycl::plus<>());
       *next++ = sycl::inclusive_scan_over_group(group, -value, sycl::minimum<>());
       *next++ = sycl::group_broadcast(sub, value, 5);
       *next++ = sycl::group_broadcast(group, value, 20);
       *next++ = sycl::select_from_group(sub, value, 15 - own % 16);
       *next++ = sycl::permute_group_by_xor(sub, value, 3);
       *next++ = sycl::shift_group_left(sub, value, 2) * (own % 16 < 14);
       *next++ = sycl::shift_group_right(sub, value, 2) * (own % 16 >= 2);
       *next++ = sycl::any_of_group(sub, own == 3) + 2 * sycl::all_of_group(group, value >= 0);
       *next++ = sub.get_local_linear_id() + 100 * sub.get_group_linear_range() + 1000 * sub.get_max_local_range()[0];
       shared[own] = value;
       sycl::group_barrier(sub);
       *next = shared[own ^ 1];
     });
   }).wait();
  for (int i = 0; i < N; ++i) {
    int first = i & ~15, lane = i & 15;
    int expected[RESULTS] = {3 * (16 * first + 120), 93, 3 * (lane * first + lane * (lane - 1) / 2), -3 * i, 3 * (first + 5), 60,
                             3 * (first + 15 - lane), 3 * (i ^ 3), lane < 14 ? 3 * (i + 2) : 0, lane >= 2 ? 3 * (i - 2) : 0,
                             2 + !first, lane + 16200, 3 * (i ^ 1)};
    for (int n = 0; n < RESULTS; ++n) check::equal("result", i * 100 + n, out[i * RESULTS + n], expected[n]);
  }
}

CASE(divergent_call) {
  q.parallel_for<class Divergent>(Range(16, 16), [=](Item it) WIDTH(16) {
     if (it.get_local_id(0) < 9) out[0] = ox::invoke_simd(it.get_sub_group(), triple, 1); // LINE divergent_call
   }).wait();
}
