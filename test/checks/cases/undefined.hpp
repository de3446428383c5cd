// Values that were never written. "comes from" marks the origin that a report must name.
#include "case.hpp"

CASE(UnsetSum) {
  float *in = bench.usm<float>(64), *out = bench.usm<float>(16);
  int rows = 4;
  bench.launch<UnsetSum>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<float, 16> sum;
    if (!Bad) sum = 0;
    for (int row = 0; row < rows; row++) sum += block_load<float, 16>(in + row * 16); // comes from
    block_store(out, sum);                                                            // finds: uninitialized
  });
}

CASE(MaskedLanes) {
  int *in = bench.usm<int>(8), *out = bench.usm<int>(16);
  unsigned count = 8;
  bench.launch<MaskedLanes>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<unsigned, 16> lane(0, 1);
    simd<int, 16> values = gather<int, 16>(in, lane * 4, lane < count); // comes from
    if (!Bad) values.merge(0, lane >= count);
    block_store(out, values); // finds: uninitialized
  });
}

CASE(UnwrittenSlm) {
  float *out = bench.usm<float>(3);
  bench.launch<UnwrittenSlm>(groups(3, 8), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<32>();
    unsigned id = item.get_local_id(0), group = item.get_group(0);
    if (!Bad || id < 7 || group < 2)
      slm_scalar_store<float>(id * 4, 1.f); // earlier groups leave nothing behind
    barrier();
    auto parts = slm_block_load<float, 8>(0);                      // comes from
    if (id == 0) out[group] = reduce<float>(parts, std::plus<>()); // finds: uninitialized
  });
}

// The gap is copied by a kernel and by the host, which is no finding, and is used only then.
CASE(GapThatIsCopied) {
  short *first = bench.unwritten<short>(32), *second = bench.unwritten<short>(32),
        *third = bench.unwritten<short>(32);
  short *out = bench.usm<short>(32);
  bench.queue.fill(first, short(1), Bad ? 31 : 32);
  bench.launch<Step<GapThatIsCopied>>(
      groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL { block_store(second, block_load<short, 32>(first)); });
  bench.queue.copy(second, third, 32);
  bench.launch<GapThatIsCopied>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto values = block_load<short, 32>(third);    // comes from
    block_store(out, simd<short, 32>(values + 1)); // finds: uninitialized
  });
}

// A copy from an accessor writes USM too, as one piece or row by row.
CASE(CopiedFromAccessor) {
  int *copy = bench.unwritten<int>(32), *out = bench.usm<int>(32);
  std::vector<int> values(64, 1);
  sycl::buffer<int> line(values.data(), 64);
  auto square = line.reinterpret<int, 2>({8, 8});
  bench.queue.submit([&](sycl::handler &h) { h.copy(sycl::accessor(line, h, sycl::range(16), sycl::read_only), copy); }).wait();
  bench.queue.submit([&](sycl::handler &h) {
    h.copy(sycl::accessor(square, h, sycl::range(Bad ? 3 : 4, 4), sycl::read_only), copy + 16);
  }).wait();
  bench.launch<CopiedFromAccessor>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto loaded = block_load<int, 32>(copy);     // comes from
    block_store(out, simd<int, 32>(loaded + 1)); // finds: uninitialized
  });
}

CASE(UndefinedUses) {
  uint32_t *unwritten = bench.unwritten<uint32_t>(32), *table = bench.usm<uint32_t>(64);
  if (!Bad) bench.queue.memset(unwritten, 0, 128);
  bench.launch<UndefinedUses>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 8> values = block_load<uint32_t, 8>(unwritten), lanes(0, 4);
    block_store(table + 16, gather<uint32_t, 8>(table, values & 28));                  // finds: uninitialized
    scatter<uint32_t, 8>(table + 24, lanes, lanes, values > 5);                        // finds: uninitialized
    atomic_update<atomic_op::add, uint32_t, 8>(table + 32, lanes, values);             // finds: uninitialized
    atomic_update<atomic_op::inc, uint32_t, 8>(unwritten + 16, lanes);                 // finds: uninitialized
    if (values[3] == 7) atomic_update<atomic_op::inc, uint32_t, 8>(table + 40, lanes); // finds: uninitialized
  });
}

CASE(UnwrittenArray) {
  int *out = bench.usm<int>(8), written = Bad ? 5 : 6, read = 5;
  bench.launch<UnwrittenArray>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 8> rows[64];
    for (int row = 0; row < written; row++) rows[row] = block_load<int, 8>(out) + row;
    block_store(out, rows[read] * 3); // finds: uninitialized
  });
}

// Undefined rows of A spoil only their own rows of the product, which a 2D store then clips.
CASE(PaddedRows) {
  sycl::half *a = bench.unwritten<sycl::half>(128), *b = bench.usm<sycl::half>(256);
  float *out = bench.usm<float>(128);
  unsigned rows = Bad ? 4 : 3;
  bench.queue.memset(a, 0, 3 * 32);
  bench.launch<PaddedRows>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto left = block_load<sycl::half, 128>(a); // comes from
    auto product = xmx::dpas<8, 8, float>(block_load<sycl::half, 256>(b), left);
    store_2d<float, 16, 8>(out, 63, rows - 1, 63, 0, 0, product); // finds: uninitialized
  });
}

// Clean both ways: an ordinary kernel has written it, through a table.
CASE(WrittenByOrdinary) {
  int *data = bench.unwritten<int>(16), *out = bench.usm<int>(16), **table = bench.usm<int *>(1);
  *table = data;
  bench.launch<Step<WrittenByOrdinary>>(groups(1, 16),
                                        [=](Item item) { table[0][item.get_global_id(0)] = 1; });
  bench.launch<WrittenByOrdinary>(
      groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL { block_store(out, block_load<int, 16>(data) * 2); });
}

CASE(BitFields) {
  struct Entry {
    uint32_t is_valid : 1, level : 7, page : 24;
  } *entry = bench.unwritten<Entry>(1);
  uint32_t *out = bench.usm<uint32_t>(1), level = 5;
  bench.launch<Step<BitFields>>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    entry->is_valid = true;
    entry->level = level;
  });
  bench.launch<BitFields>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    *out = (Bad ? entry->page : entry->level) + 1; // finds: uninitialized
  });
}
