// SLM, local accessors, and barriers that can never complete.
#include "case.hpp"

CASE(PastSlm) {
  bench.launch<PastSlm>(groups(2, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<Bad ? 252 : 256>();
    slm_block_store(item.get_local_id(0) * 64, simd<int, 16>(1)); // finds: out-of-bounds
  });
}

CASE(SlmGather) {
  int *out = bench.usm<int>(8);
  bench.launch<SlmGather>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    slm_init<64>();
    auto values = slm_gather<int, 8>(simd<uint32_t, 8>(Bad ? 8 : 4, 8)); // finds: out-of-bounds
    block_store(out, values);
  });
}

CASE(IntoNextLocalAccessor) {
  int *out = bench.usm<int>(8);
  bench.queue
      .submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> first{16, handler}, second{16, handler}, third{16, handler};
        unsigned index = Bad ? 16 : 8;
        handler.parallel_for<IntoNextLocalAccessor>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
          simd<int, 8> zeros = 0;
          block_store(first, 0, zeros), block_store(second, 0, zeros), block_store(third, 0, zeros);
          block_store(first, index * 4, simd<int, 8>(1));                            // finds: out-of-bounds
          scatter<int, 8>(second, simd<uint32_t, 8>(index * 4, 4), simd<int, 8>(2)); // finds: out-of-bounds
          second[index] = 3;                                                         // finds: out-of-bounds
          block_store(out, block_load<int, 8>(first, 0) + block_load<int, 8>(second, 0) + third[0]);
        });
      })
      .wait();
}

CASE(LocalAlignment) {
  int *out = bench.usm<int>(8);
  bench.queue
      .submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> shared{32, handler};
        unsigned to = 4, from = Bad ? 8 : 16;
        handler.parallel_for<LocalAlignment>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
          simd<int, 16>(1).copy_to(shared, to);
          auto values = block_load<int, 8>(shared, from); // finds: misaligned
          block_store(out, values);
        });
      })
      .wait();
}

CASE(DivergentBarrier) {
  int *out = bench.usm<int>(8);
  bench.launch<DivergentBarrier>(groups(1, 8), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_local_id(0);
    if (Bad && id >= 6) return;
    barrier(); // finds: barrier-divergence
    out[id] = 1;
  });
}

// The group gets stuck at the second barrier, but the first is to blame.
CASE(SkippedBarrier) {
  int *out = bench.usm<int>(16);
  bench.launch<SkippedBarrier>(groups(1, 8), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_local_id(0);
    if (!Bad || id % 2) barrier(); // finds: barrier-divergence
    out[id] = 1;
    barrier();
    out[8 + id] = 2;
  });
}

CASE(MissingProducer) {
  bench.launch<MissingProducer>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    named_barrier_init<2>();
    bool consumes = item.get_local_id(0) == 0;
    named_barrier_signal(1, consumes ? 2 : 1, Bad ? 4 : 3, 1);
    if (consumes) named_barrier_wait(1); // finds: deadlock
  });
}

CASE(UnreservedBarrier) {
  bench.launch<UnreservedBarrier>(groups(1, 4), [=](Item) SYCL_ESIMD_KERNEL {
    named_barrier_init<Bad ? 2 : 6>();
    named_barrier_signal(5, 0, 4, 4); // finds: invalid-barrier
    named_barrier_wait(5);
  });
}

CASE(CountsDiffer) {
  bench.launch<CountsDiffer>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    named_barrier_init<2>();
    named_barrier_signal(1, 0, Bad && item.get_local_id(0) == 0 ? 3 : 4, 4); // finds: invalid-barrier
    named_barrier_wait(1);
  });
}

CASE(NeedlessPromise) {
  float *out = bench.usm<float>(4);
  bench.launch<NeedlessPromise>(groups(1, 4), [=](Item item) SYCL_ESIMD_KERNEL {
    slm_init<16>();
    unsigned id = item.get_local_id(0);
    slm_block_store<float, 1>(4 * id, simd<float, 1>(id), properties{alignment<Bad ? 16 : 4>}); // warns: misaligned
    barrier();
    if (id == 0) block_store(out, slm_block_load<float, 4>(0));
  });
  expect(out[3] == 3);
}

// Clean both ways: copy_to promises only the alignment of an element.
CASE(ShiftedLocalCopy) {
  int *out = bench.usm<int>(16);
  bench.queue
      .submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> tile{32, handler};
        handler.parallel_for<ShiftedLocalCopy>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
          simd<int, 16>(100, 1).copy_to(tile, 4);
          barrier();
          block_store(out, gather<int, 16>(tile, simd<unsigned, 16>(4, 4)));
        });
      })
      .wait();
}
