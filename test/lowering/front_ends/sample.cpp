// One kernel in the spelling of each release. VERSION.bc beside this file is what that release makes of it:
//   icpx -fsycl -fsycl-device-only -O2 [-fno-sycl-esimd-force-stateless-mem] sample.cpp -o VERSION.bc
// Releases before 2024 need no flag for surfaces. test_front_ends.py holds the same arithmetic in NumPy.
#include <CL/sycl.hpp>
#if __has_include(<sycl/ext/intel/esimd.hpp>)
#include <sycl/ext/intel/esimd.hpp>
namespace es = sycl::ext::intel::esimd;
#else
#define RELEASE_2022_0
#include <sycl/ext/intel/experimental/esimd.hpp>
namespace es = sycl::ext::intel::experimental::esimd;
#endif
using es::simd;

class Sample;

void submit(sycl::queue &q, sycl::buffer<int> &buffer, int *table, unsigned *counts) {
  q.submit([&](sycl::handler &h) {
    auto data = buffer.get_access<sycl::access::mode::read_write>(h);
    h.parallel_for<Sample>(sycl::nd_range<1>(8, 4), [=](sycl::nd_item<1> it) SYCL_ESIMD_KERNEL {
      es::slm_init(256);
      unsigned id = it.get_global_id(0), lane = it.get_local_id(0);
      simd<unsigned, 16> bytes(0, 4), reversed(60, -4);
      simd<int, 16> row, weights;
      row.copy_from(data, id * 64);
      weights.copy_from(table + 16);
#ifdef RELEASE_2022_0 // offsets into a surface counted elements
      simd<int, 16> mirrored = es::gather<int, 16>(data, reversed / 4 + id * 16);
#else
      simd<int, 16> mirrored = es::gather<int, 16>(data, reversed + id * 64);
#endif
      row.select<8, 2>(1) += mirrored.select<8, 1>(4);
      row.merge(weights, row < 0);
      es::slm_block_store<int, 16>(lane * 64, row + es::gather<int, 16>(table, reversed));
#ifdef RELEASE_2022_0
      es::esimd_barrier();
      simd<int, 16> neighbour = es::slm_load<int, 16>(bytes + (3 - lane) * 64);
      es::flat_atomic<es::atomic_op::add, unsigned, 16>(counts, bytes, bytes, 1);
#else
      es::barrier();
      simd<int, 16> neighbour = es::slm_gather<int, 16>(bytes + (3 - lane) * 64);
      es::atomic_update<es::atomic_op::add, unsigned, 16>(counts, bytes, bytes, 1);
#endif
      simd<int, 16> result = neighbour * 3 + es::slm_block_load<int, 16>((lane ^ 1) * 64);
      result.copy_to(data, id * 64);
    });
  });
}
