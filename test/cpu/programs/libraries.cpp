// What tuned libraries do: raw sends, images, fused threads, and groups that wait for one another.
#include "cases.hpp"
#include <sycl/ext/oneapi/experimental/root_group.hpp>
#include <sycl/ext/oneapi/work_group_static.hpp>
namespace ox = sycl::ext::oneapi::experimental;

constexpr int GATEWAY = 3, DATA_PORT_1 = 0xc, GLOBAL = 0xf;
// For registers of 64 bytes: 16 dwords by 64-bit address, from one address or from 16.
constexpr uint32_t LOAD_BLOCK = 0x0210d580, SCATTER = 0x04000584, ADD = 0x0400058c;

simd<uint64_t, 16> addressesOf(int *first) SYCL_ESIMD_FUNCTION { return {uint64_t(first), 4}; }

void copyRow(sycl::queue &q, int *from, int *to) {
  q.single_task<class CopyRow>([=]() SYCL_ESIMD_KERNEL {
     simd<int, 16> row = 0;
     row = ex::raw_send(row, simd<uint64_t, 8>(uint64_t(from)), 0, LOAD_BLOCK, 0, GLOBAL, 1, 1); // LINE short_source
#ifdef __SYCL_DEVICE_ONLY__
     asm volatile("fence_sw");
#endif
     ex::raw_sends(addressesOf(to), row, 0, SCATTER, 4, GLOBAL, 2, 1); // LINE short_target
   }).wait();
}

CASE(raw_copy) {
  for (int i = 0; i < 16; ++i) out[i] = i + 5;
  copyRow(q, out, out + 32);
  for (int i = 0; i < 17; ++i) check::equal("copy", i, out[32 + i], i < 16 ? i + 5 : 0);
}

CASE(short_source) { copyRow(q, sycl::aligned_alloc_shared<int>(64, 15, q), out); }
CASE(short_target) { copyRow(q, out, sycl::aligned_alloc_shared<int>(64, 15, q)); }

void sendWith(sycl::queue &q, int *out, uint32_t descriptor) {
  q.single_task<class Chosen>([=]() SYCL_ESIMD_KERNEL {
     ex::raw_sends(addressesOf(out), simd<int, 16>(1, 1), 0, descriptor, 4, GLOBAL, 2, 1); // LINE unknown_at_run_time
   }).wait();
}

CASE(run_time_descriptor) {
  for (uint32_t descriptor : {SCATTER, ADD, ADD | 2 << 17}) sendWith(q, out, descriptor);
  for (int i = 0; i < 16; ++i) check::equal("sum", i, out[i], 3 * (i + 1));
}

CASE(unknown_at_run_time) { sendWith(q, out, SCATTER - 4 + 0x1e); }

CASE(legacy_atomics) {
  uint32_t *words = reinterpret_cast<uint32_t *>(out);
  for (int i = 0; i < 8; ++i) words[i] = i;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<uint64_t, 8> at(uint64_t(words), 4);
     simd<uint32_t, 16> pair = 50; // what is expected, then what takes its place
     pair.select<8, 1>(0) = 3;
     simd<uint32_t, 8> old = 0;
     ex::raw_sends(old, at, pair, 0, 0x0414aeff, 3, DATA_PORT_1, 2, 2, 1).copy_to(words + 8);
   }).wait();
  for (int i = 0; i < 16; ++i) check::equal("swap", i, out[i], i == 3 ? 50 : i % 8);
}

// Eight lanes of qwords take two registers for each row: of the result, and of a compare-and-swap's operands.
CASE(rows_of_qwords) {
  auto *cells = reinterpret_cast<uint64_t *>(out);
  for (int i = 0; i < 16; ++i) cells[i] = 70 + i;
  for (uint32_t swap : {0x04200792u}) {
    q.single_task([=]() SYCL_ESIMD_KERNEL {
       simd<uint64_t, 16> at(uint64_t(cells), 16);
       auto rows = ex::raw_send(simd<uint64_t, 32>(1), at, 0, 0x04401780, 3, GLOBAL, 2, 4);
       rows.copy_to(cells + 32);
       ex::raw_sends(simd<uint64_t, 16>(2), at, rows, 0, swap, 3, GLOBAL, 2, 4, 2).copy_to(cells + 64);
     }).wait();
  }
  for (int i = 0; i < 32; ++i) check::equal("rows", i, cells[32 + i], i % 16 < 8 ? 70 + i % 16 * 2 + i / 16 : 1);
  for (int i = 0; i < 16; ++i) check::equal("old", i, cells[64 + i], i < 8 ? 70 + 2 * i : 2);
  for (int i = 0; i < 16; ++i) check::equal("swapped", i, cells[i], 70 + (i | 1));
}

void readOwords(sycl::queue &q, int *from, int *to, uint32_t kind) {
  q.single_task<class ReadOwords>([=]() SYCL_ESIMD_KERNEL {
     simd<uint64_t, 4> header = uint64_t(from);
     ex::raw_send(simd<int, 16>(), header, 0, 0x022d03ff | (kind & 1) << 11, 0, DATA_PORT_1, 1, 2).copy_to(to); // LINE aligned_owords
   }).wait();
}

CASE(unaligned_owords) {
  for (int i = 0; i < 17; ++i) out[i] = i;
  readOwords(q, out + 1, out + 32, 1);
  for (int i = 0; i < 16; ++i) check::equal("read", i, out[32 + i], i + 1);
}

CASE(aligned_owords) { readOwords(q, out + 1, out + 32, 0); }

// The shape of a 2D block is data, and here the compiler cannot know it.
CASE(run_time_shape) {
  for (int i = 0; i < 256; ++i) out[i] = i;
  for (uint32_t width : {4, 8}) {
    q.single_task([=]() SYCL_ESIMD_KERNEL {
       simd<uint32_t, 16> block = 0;
       block.bit_cast_view<uint64_t>()[0] = uint64_t(out);
       block.select<6, 1>(2) = simd<uint32_t, 6>({63, 15, 63, 2, 1, width - 1 | (16 / width - 1) << 8});
       ex::raw_send(simd<int, 16>(-1), block, 0, 0x02100403, 0, GLOBAL, 1, 1).copy_to(out + 256);
     }).wait();
    for (int i = 0; i < 16; ++i) check::equal("block", i, out[256 + i], (1 + i / width) * 16 + 2 + i % width);
  }
}

CASE(raw_signal) {
  q.parallel_for(Range(8, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     es::slm_init<16>();
     es::named_barrier_init<2>();
     uint32_t own = it.get_local_id(0);
     es::slm_scalar_store<int>(4 * own, it.get_global_id(0));
     ex::raw_send(simd<uint32_t, 16>(), simd<uint32_t, 16>(), 0, 0x0210001f, 0, 0xe, 1, 1); // a fence for SLM
     ex::raw_send(simd<uint32_t, 16>(1 | 4 << 16 | 4 << 24), 0, 0x02000004, 0, GATEWAY, 1);
     es::named_barrier_wait(1);
     out[it.get_global_id(0)] = es::slm_scalar_load<int>(4 * (own ^ 1));
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("neighbour", i, out[i], i ^ 1);
}

// Each work-item has its own B, and gives four of the eight rows of A.
CASE(fused_threads) {
  auto *a = reinterpret_cast<int8_t *>(out + 1024), *b = a + 512;
  for (int i = 0; i < 1536; ++i) a[i] = i * 7 % 23 - 11;
  q.parallel_for(Range(4, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     int own = it.get_global_id(0);
     es::xmx::dpasw<8, 8, int>(simd<int, 64>(own), simd<int8_t, 256>(b + 256 * own), simd<int8_t, 128>(a + 128 * own))
         .copy_to(out + 64 * own);
   }).wait();
  for (int i = 0; i < 256; ++i) {
    int own = i / 64, row = i / 8 % 8, column = i % 8, sum = own;
    for (int k = 0; k < 32; ++k) sum += a[own / 2 * 256 + row * 32 + k] * b[own * 256 + k / 4 * 32 + column * 4 + k % 4];
    check::equal("product", i, out[i], sum);
  }
}

// A read beyond an edge repeats the nearest pixel, and a write there is dropped.
CASE(image_edges) {
  std::vector<uint32_t> from(32), to(32, 99);
  for (int i = 0; i < 32; ++i) from[i] = 0x01020304 * (i + 1);
  {
    auto picture = [](auto &pixels) {
      return sycl::image<2>(pixels.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::unsigned_int8, {8, 4});
    };
    sycl::image<2> source = picture(from), target = picture(to);
    q.submit([&](sycl::handler &h) {
      auto in = source.get_access<sycl::uint4, sycl::access::mode::read>(h);
      auto written = target.get_access<sycl::uint4, sycl::access::mode::write>(h);
      h.single_task([=]() SYCL_ESIMD_KERNEL {
        es::media_block_load<int, 4, 4>(in, -8, -1).copy_to(out);
        es::media_block_load<int, 4, 4>(in, 24, 2).copy_to(out + 16);
        es::media_block_store<int, 2, 4>(written, 24, 3, simd<int, 8>(1, 1));
      });
    });
  }
  for (int i = 0; i < 16; ++i) {
    check::equal("top left", i, out[i], int(from[std::max(i / 4 - 1, 0) * 8 + std::max(i % 4 - 2, 0)]));
    check::equal("bottom right", i, out[16 + i], int(from[std::min(i / 4 + 2, 3) * 8 + std::min(i % 4 + 6, 7)]));
  }
  for (int i = 0; i < 32; ++i) check::equal("written", i, int(to[i]), i < 30 ? 99 : i - 29);
}

void reverseThroughSlm(sycl::queue &q, int *out, uint32_t size, uint32_t bytes) {
  q.parallel_for<class Sized>(Range(size, size), [=](Item it) SYCL_ESIMD_KERNEL {
     es::slm_init(bytes); // LINE slm_too_large
     uint32_t own = it.get_local_id(0);
     es::slm_scalar_store<int>(4 * own, own); // LINE slm_too_small
     es::barrier();
     out[own] = es::slm_scalar_load<int>(4 * (size - 1 - own));
   }).wait();
}

CASE(run_time_slm) {
  for (int size : {3, 40}) {
    reverseThroughSlm(q, out, size, 4 * size);
    for (int i = 0; i < size; ++i) check::equal("reversed", i, out[i], size - 1 - i);
  }
}

CASE(slm_too_small) { reverseThroughSlm(q, out, 8, 28); }
CASE(slm_too_large) { reverseThroughSlm(q, out, 8, 1 << 30); }

__attribute__((noinline)) int exchange(int *slots, int own, int value) SYCL_ESIMD_FUNCTION {
  slots[own] = value;
  es::barrier();
  value += slots[(own + 1) % 4];
  es::barrier();
  return value;
}

CASE(barrier_in_a_call) {
  q.parallel_for(Range(8, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     int own = it.get_local_id(0);
     int *slots = out + 16 + 4 * it.get_group(0);
     out[it.get_global_id(0)] = exchange(slots, own, exchange(slots, own, own));
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("sum", i, out[i], i % 4 + 2 * ((i + 1) % 4) + (i + 2) % 4);
}

CASE(work_group_variable) {
  q.parallel_for(Range(64, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     static ox::work_group_static<int[4]> slots;
     int *shared = reinterpret_cast<int *>(std::addressof(slots)); // its methods are not allowed in ESIMD code
     shared[it.get_local_id(0)] = it.get_global_id(0);
     es::barrier();
     out[it.get_global_id(0)] = shared[it.get_local_id(0) ^ 3];
   }).wait();
  for (int i = 0; i < 64; ++i) check::equal("shared", i, out[i], i ^ 3);
}

// Each group waits for the one after it, so all must be under way at once.
CASE(groups_wait_for_later_ones) {
  constexpr int GROUPS = 200;
  uint32_t *totals = reinterpret_cast<uint32_t *>(out);
  totals[GROUPS] = 1;
  q.parallel_for(Range(2 * GROUPS, 2), [=](Item it) SYCL_ESIMD_KERNEL {
     simd<uint32_t, 1> at = 4 * it.get_group(0), total = 0;
     while (total[0] == 0) total = es::atomic_update<es::atomic_op::load, uint32_t, 1>(totals + 1, at);
     es::barrier();
     if (it.get_local_id(0) == 0) es::atomic_update<es::atomic_op::store, uint32_t, 1>(totals, at, total + 2);
   }).wait();
  for (int i = 0; i < GROUPS; ++i) check::equal("total", i, out[i], 1 + 2 * (GROUPS - i));
}

CASE(root_barrier) {
  q.parallel_for(Range(48, 4), ox::properties{ox::use_root_sync}, [=](Item it) SYCL_ESIMD_KERNEL {
     int own = it.get_global_id(0);
     out[own] = own;
     sycl::group_barrier(it.ext_oneapi_get_root_group());
     out[48 + own] = out[47 - own];
   }).wait();
  for (int i = 0; i < 48; ++i) check::equal("mirrored", i, out[48 + i], 47 - i);
}
