// Data races, and the ways to order work-items.
#include "case.hpp"

inline void fence_whole_gpu() { fence<memory_kind::global, fence_flush_op::none, fence_scope::gpu>(); }

inline uint32_t atomic_read(uint32_t *flag) {
  return atomic_update<atomic_op::load, uint32_t, 1>(flag, simd<uint32_t, 1>(0))[0];
}

inline uint32_t take_ticket(uint32_t *counter) {
  return atomic_update<atomic_op::inc, uint32_t, 1>(counter, simd<uint32_t, 1>(0))[0];
}

CASE(UpdatedInPlace) {
  float *vector = bench.usm<float>(16), *updated = Bad ? vector : bench.usm<float>(16);
  float *out = bench.usm<float>(8 * 16);
  bench.launch<UpdatedInPlace>(groups(8, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    auto values = block_load<float, 16>(vector);                  // finds: data-race
    if (item.get_group(0) == 0) block_store(updated, values + 1); // finds: data-race
    block_store(out + item.get_group(0) * 16, values);
  });
}

// The writer is the last of many readers to run, so its own read must not hide the others.
CASE(LastReaderWrites) {
  int *data = bench.usm<int>(1 + 16);
  bench.launch<LastReaderWrites>(groups(1, 16), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_local_id(0);
    int value = data[0]; // finds: data-race
    data[1 + id] = value;
    if (!Bad) barrier();
    if (id == 15) data[0] = value + 1; // finds: data-race
  });
}

CASE(NeighbouringBytes) {
  uint8_t *bytes = bench.usm<uint8_t>(65);
  bench.launch<NeighbouringBytes>(groups(4, 2), [=](Item item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 8> offsets(item.get_global_id(0), Bad ? 7 : 8);
    scatter<uint8_t, 8>(bytes, offsets, simd<uint8_t, 8>(1, 1)); // finds: data-race
  });
}

CASE(MissingBarrier) {
  int *out = bench.usm<int>(16 * 8);
  bench.launch<MissingBarrier>(groups(4, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<4 * 32>();
    unsigned id = item.get_local_id(0);
    simd<int, 8> values = id;
    for (int round = 0; round < 3; round++) {
      slm_block_store(id * 32, values); // finds: data-race
      barrier();
      values += slm_block_load<int, 8>((id + 1) % 4 * 32); // finds: data-race
      if (!Bad) barrier();
    }
    block_store(out + item.get_global_id(0) * 8, values);
  });
}

CASE(BarrierBetweenGroups) {
  int *data = bench.usm<int>(4), *out = bench.usm<int>(4);
  bench.launch<BarrierBetweenGroups>(Bad ? groups(2, 2) : groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_global_id(0);
    data[id] = id; // finds: data-race
    barrier();
    out[id] = data[3 - id]; // finds: data-race
  });
}

CASE(SplitBarrier) {
  int *out = bench.usm<int>(4);
  bench.launch<SplitBarrier>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    using experimental::split_barrier_action;
    slm_init<16>();
    unsigned id = item.get_local_id(0);
    if (Bad) experimental::split_barrier<split_barrier_action::signal>();
    slm_scalar_store<int>(id * 4, id); // finds: data-race
    fence<memory_kind::local>();
    if (!Bad) experimental::split_barrier<split_barrier_action::signal>();
    experimental::split_barrier<split_barrier_action::wait>();
    out[id] = slm_scalar_load<int>((3 - id) * 4); // finds: data-race
  });
}

// Of three readers, the last one to read takes no part in the barrier that the writer waits at.
CASE(OutsideNamedBarrier) {
  int *out = bench.usm<int>(4);
  bench.launch<OutsideNamedBarrier>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<16>();
    named_barrier_init<2>();
    unsigned id = item.get_local_id(0), producers = Bad ? 2 : 3;
    if (id < 3) out[id] = slm_scalar_load<int>(0); // finds: data-race
    if (id < producers || id == 3) named_barrier_signal(1, id == 3 ? 2 : 1, producers, 1);
    if (id < 3) return;
    named_barrier_wait(1);
    slm_scalar_store<int>(0, 1); // finds: data-race
  });
}

CASE(AtomicAndPlain) {
  uint32_t *bins = bench.usm<uint32_t>(9), *out = bench.usm<uint32_t>(16);
  bench.launch<AtomicAndPlain>(groups(4, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    atomic_update<atomic_op::inc, uint32_t, 8>(bins, simd<uint32_t, 8>(0, 4)); // finds: data-race
    out[item.get_global_id(0)] = bins[Bad ? 7 : 8];                            // finds: data-race
  });
}

CASE(FlagHandOver) {
  uint32_t *flag = bench.usm<uint32_t>(1);
  int *data = bench.usm<int>(16), *out = bench.usm<int>(16);
  bench.launch<FlagHandOver>(groups(2, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    if (item.get_group(0) == 0) {
      if (Bad) fence_whole_gpu();
      block_store(data, simd<int, 16>(1)); // finds: data-race
      if (!Bad) fence_whole_gpu();
      take_ticket(flag);
    } else {
      while (atomic_read(flag) == 0) continue;
      fence_whole_gpu();
      block_store(out, block_load<int, 16>(data)); // finds: data-race
    }
  });
}

CASE(FlagInSlm) {
  int *out = bench.usm<int>(2);
  bench.launch<FlagInSlm>(groups(2, 2), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<16>();
    simd<uint32_t, 1> flag = 0;
    if (item.get_local_id(0) == 0) slm_scalar_store<uint32_t>(0, 0);
    barrier();
    if (item.get_local_id(0) == 1) {
      slm_scalar_store<int>(4, 7); // finds: data-race
      if (!Bad) fence<memory_kind::local, fence_flush_op::none, fence_scope::group>();
      slm_atomic_update<atomic_op::inc, uint32_t, 1>(flag);
    } else {
      while (slm_atomic_update<atomic_op::load, uint32_t, 1>(flag)[0] == 0) continue;
      out[item.get_group(0)] = slm_scalar_load<int>(4); // finds: data-race
    }
  });
}

// Every work-item writes, one of each group counts the group in, and the last group adds it all up.
CASE(LastGroupSums) {
  constexpr uint32_t Groups = 64, Size = 4;
  uint32_t *counter = bench.usm<uint32_t>(1), *parts = bench.usm<uint32_t>(Groups * Size);
  uint32_t *sums = bench.usm<uint32_t>(Size);
  bench.launch<LastGroupSums>(groups(Groups, Size), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<16>();
    uint32_t id = item.get_local_id(0), sum = 0;
    parts[item.get_global_id(0)] = 1; // finds: data-race
    fence<fence_mask::global_coherent_fence>();
    if (!Bad) barrier();
    if (id == 0) slm_scalar_store<uint32_t>(0, take_ticket(counter));
    barrier();
    if (slm_scalar_load<uint32_t>(0) != Groups - 1) return;
    for (uint32_t group = 0; group < Groups; group++) sum += parts[group * Size + id]; // finds: data-race
    sums[id] = sum;
  });
}

CASE(SpinLock) {
  uint32_t *lock = bench.usm<uint32_t>(1), *total = bench.usm<uint32_t>(1);
  bench.launch<SpinLock>(groups(200, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 1> at = 0, open = 0, held = 1;
    while (atomic_update<atomic_op::xchg, uint32_t, 1>(lock, at, held)[0] != 0) continue;
    if (!Bad) fence<fence_mask::global_coherent_fence>();
    *total += 1; // finds: data-race
    if (!Bad) fence<fence_mask::global_coherent_fence>();
    atomic_update<atomic_op::xchg, uint32_t, 1>(lock, at, open);
  });
}

CASE(NarrowFence) {
  uint32_t *counter = bench.usm<uint32_t>(1);
  int *parts = bench.usm<int>(32), *sum = bench.usm<int>(16);
  bench.launch<NarrowFence>(groups(2, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    block_store(parts + item.get_group(0) * 16, simd<int, 16>(1)); // finds: data-race
    fence<memory_kind::global, fence_flush_op::none, Bad ? fence_scope::group : fence_scope::gpu>(); // comes from
    if (take_ticket(counter) == 0) return;
    simd<int, 32> both = block_load<int, 32>(parts); // finds: data-race
    block_store(sum, simd<int, 16>(both.select<16, 1>(0) + both.select<16, 1>(16)));
  });
}

CASE(SameBytes) {
  float *shared = bench.usm<float>(16);
  bench.launch<SameBytes>(groups(Bad ? 8 : 1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    block_store(shared, simd<float, 16>(5)); // warns: data-race
  });
}

CASE(SignalWithoutFence) {
  int *out = bench.usm<int>(4);
  bench.launch<SignalWithoutFence>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    using experimental::split_barrier_action;
    slm_init<16>();
    unsigned id = item.get_local_id(0);
    slm_scalar_store<int>(id * 4, id); // warns: data-race
    if (!Bad) fence<memory_kind::local>();
    experimental::split_barrier<split_barrier_action::signal>();
    experimental::split_barrier<split_barrier_action::wait>();
    out[id] = slm_scalar_load<int>((3 - id) * 4); // warns: data-race
  });
}

// Clean both ways: loads that go past the cache may poll.
CASE(PlainPolling) {
  uint32_t *totals = bench.usm<uint32_t>(16 * 4);
  bench.launch<PlainPolling>(groups(4, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    constexpr auto past_l1 = cache_hint_L1<cache_hint::uncached>;
    unsigned me = item.get_group(0);
    simd<uint32_t, 16> before = 1;
    if (me) do {
        before = block_load<uint32_t, 16>(totals + 16 * (me - 1), properties{past_l1, cache_hint_L2<cache_hint::cached>, alignment<64>});
        fence<memory_kind::local>();
      } while ((before == 0).any());
    block_store<uint32_t, 16>(totals + 16 * me, before + 1, properties{past_l1, cache_hint_L2<cache_hint::write_back>, alignment<64>});
  });
}

CASE(FenceOfOtherMemory) {
  int *out = bench.usm<int>(8);
  unsigned *ready = bench.usm<unsigned>(1);
  bench.launch<FenceOfOtherMemory>(groups(1, 2), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<32>();
    simd<unsigned, 1> first = 0;
    if (item.get_local_id(0)) {
      slm_block_store<int, 8>(0, 3); // finds: data-race
      fence<Bad ? memory_kind::global : memory_kind::local>();
      atomic_update<atomic_op::inc, unsigned, 1>(ready, first);
    } else {
      while (!atomic_update<atomic_op::load, unsigned, 1>(ready, first)[0]) continue;
      block_store(out, slm_block_load<int, 8>(0)); // finds: data-race
    }
  });
}
