// Ordinary kernels, alone and beside ESIMD ones.
#include "case.hpp"

template <class Name, class Body> void with_local(Bench &bench, size_t size, size_t elements, Body body) {
  bench.queue.submit([&](sycl::handler &commands) {
    sycl::local_accessor<int> local(elements, commands);
    commands.parallel_for<Name>(groups(1, size), [=](Item item) [[sycl::reqd_sub_group_size(16)]] {
      body(item, int(item.get_local_id(0)), local);
    });
  }).wait();
}

CASE(PlainOverrun) {
  float *out = bench.usm<float>(100);
  bench.launch<PlainOverrun>(groups(2, 64), [=](Item item) {
    size_t i = item.get_global_id(0);
    if (Bad || i < 100) out[i] = i; // finds: out-of-bounds
  });
}

CASE(PlainLocalOverrun) {
  int *out = bench.usm<int>(32);
  with_local<PlainLocalOverrun>(bench, 32, 32 - Bad, [=](Item item, int me, auto local) {
    local[me] = me; // finds: out-of-bounds
    sycl::group_barrier(item.get_group());
    out[me] = local[me / 2];
  });
}

CASE(PlainGroupVariableOverrun) { // into its neighbour
  int *out = bench.usm<int>(16);
  bench.launch<PlainGroupVariableOverrun>(groups(1, 16), [=](Item item) {
    using sycl::ext::oneapi::group_local_memory_for_overwrite;
    auto &first = *group_local_memory_for_overwrite<int[16]>(item.get_group());
    auto &second = *group_local_memory_for_overwrite<int[16]>(item.get_group());
    int me = item.get_local_id(0);
    first[me] = me, second[me] = 2;
    sycl::group_barrier(item.get_group());
    out[me] = first[me + Bad] + second[15 - me]; // finds: out-of-bounds
  });
}

CASE(PlainBlockOverrun) {
  int *in = bench.usm<int>(32 - Bad), *out = bench.usm<int>(32);
  with_local<PlainBlockOverrun>(bench, 32, 1, [=](Item item, int me, auto) {
    out[me] = item.get_sub_group().load(in + me / 16 * 16); // finds: out-of-bounds
  });
}

CASE(PlainMissingBarrier) {
  int *out = bench.usm<int>(64);
  with_local<PlainMissingBarrier>(bench, 64, 64, [=](Item item, int me, auto local) {
    local[me] = 0;
    sycl::group_barrier(item.get_group());
    local[me] = me + 1; // finds: data-race
    if (Bad) sycl::group_barrier(item.get_sub_group());
    else sycl::group_barrier(item.get_group());
    out[me] = local[63 - me]; // finds: data-race
  });
}

CASE(PlainRowsOverlap) {
  int *out = bench.usm<int>(64), pitch = 16 - Bad + *out;
  bench.queue.parallel_for<PlainRowsOverlap>(sycl::nd_range<2>({4, 16}, {1, 16}), [=](sycl::nd_item<2> item) {
    int row = item.get_group(0) * item.get_local_range(0) + item.get_local_id(0);
    out[row * pitch + item.get_global_id(1)] = row + 1; // finds: data-race
  }).wait();
}

CASE(PlainTileIsReusedEarly) {
  int *out = bench.usm<int>(64);
  with_local<PlainTileIsReusedEarly>(bench, 64, 64, [=](Item item, int me, auto local) {
    for (int round = 0, rounds = 3 + out[me]; round < rounds; ++round) {
      local[me] = me + round; // finds: data-race
      sycl::group_barrier(item.get_group());
      out[me] += local[63 - me]; // finds: data-race
      if (!Bad) sycl::group_barrier(item.get_group());
    }
  });
}

CASE(PlainInStep) {
  int *out = bench.usm<int>(32);
  with_local<PlainInStep>(bench, 32, 32, [=](Item item, int me, auto local) {
    local[me] = me; // warns: data-race
    if (!Bad) sycl::group_barrier(item.get_sub_group());
    out[me] = local[me ^ 15]; // warns: data-race
  });
  for (int me = 0; me < 32; ++me) expect(out[me] == (me ^ 15));
}

CASE(PlainTreeInStep) {
  int *out = bench.usm<int>(1);
  *out = 8;
  with_local<PlainTreeInStep>(bench, 16, 16, [=](Item item, int me, auto local) {
    volatile int *sums = &local[0];
    sums[me] = me;
    sycl::group_barrier(item.get_sub_group());
    for (int half = *out; half; half /= 2) {
      if (me < half) sums[me] = sums[me] + sums[me + half]; // warns: data-race
      if (!Bad) sycl::group_barrier(item.get_sub_group());
    }
    sycl::group_barrier(item.get_sub_group());
    if (me == 0) *out = sums[0];
  });
  expect(*out == 120);
}

CASE(PlainLostUpdate) { // running in step does not help here
  int *total = bench.usm<int>(1);
  with_local<PlainLostUpdate>(bench, 16, 1, [=](Item, int me, auto) {
    if (Bad) *total += me + 1; // finds: data-race
    else sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(*total) += me + 1;
  });
}

CASE(PlainEarlyReturn) {
  int *out = bench.usm<int>(64);
  with_local<PlainEarlyReturn>(bench, 64, 1, [=](Item item, int me, auto) {
    if (Bad && me >= 40 + out[me]) return;
    sycl::group_barrier(item.get_group()); // finds: barrier-divergence
    out[me] = 1;
  });
}

CASE(PlainTwoBarriers) {
  int *out = bench.usm<int>(64);
  with_local<PlainTwoBarriers>(bench, 32, 1, [=](Item item, int me, auto) {
    if (Bad && me % 2) {
      out[me] = 1;
      item.barrier(sycl::access::fence_space::local_space); // finds: barrier-divergence
      out[me + 32] += 3;
    } else {
      sycl::group_barrier(item.get_group(), sycl::memory_scope::device); // finds: barrier-divergence
      out[me] *= 5;
    }
  });
}

CASE(PlainPartialReduction) {
  int *out = bench.usm<int>(32);
  with_local<PlainPartialReduction>(bench, 32, 1, [=](Item item, int me, auto) {
    if (me < (Bad ? 20 : 16))
      out[me] = sycl::reduce_over_group(item.get_sub_group(), me, sycl::plus<>()); // finds: barrier-divergence
  });
  expect(out[3] == 120 && out[17] == 70 * Bad);
}

CASE(PlainPartialGroupReduction) {
  int *out = bench.usm<int>(32);
  with_local<PlainPartialGroupReduction>(bench, 32, 1, [=](Item item, int me, auto) {
    if (!Bad || me < 16)
      out[me] = sycl::reduce_over_group(item.get_group(), me, sycl::plus<>()); // finds: barrier-divergence
  });
}

CASE(PlainShuffleFromAbsent) {
  int *out = bench.usm<int>(16);
  with_local<PlainShuffleFromAbsent>(bench, 16, 1, [=](Item item, int me, auto) {
    if (!Bad || me < 8) out[me] = sycl::permute_group_by_xor(item.get_sub_group(), me, 8); // finds: barrier-divergence
  });
}

CASE(PlainShuffleAmongSome) {
  int *out = bench.usm<int>(16);
  with_local<PlainShuffleAmongSome>(bench, 16, 1, [=](Item item, int me, auto) {
    if (!Bad || me < 8) out[me] = sycl::permute_group_by_xor(item.get_sub_group(), me, 1); // warns: barrier-divergence
  });
  expect(out[6] == 7);
}

CASE(PlainUnwrittenLocal) {
  int *out = bench.usm<int>(32);
  with_local<PlainUnwrittenLocal>(bench, 32, 32, [=](Item item, int me, auto local) {
    if (me < 32 - Bad) local[me] = me;
    sycl::group_barrier(item.get_group());
    int own = local[me]; // comes from
    out[me] = sycl::reduce_over_group(item.get_sub_group(), own, sycl::plus<>()); // finds: uninitialized
  });
}

CASE(PlainLeavesAGap) {
  int *data = bench.unwritten<int>(16), *out = bench.usm<int>(16);
  bench.launch<Step<PlainLeavesAGap>>(groups(1, 16 - Bad), [=](Item item) { data[item.get_global_id(0)] = 1; });
  bench.launch<PlainLeavesAGap>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values = block_load<int, 16>(data); // comes from
    block_store(out, values * 2); // finds: uninitialized
  });
}

CASE(PlainSecondResult) { // clean both ways: the library writes it
  int *exponent = bench.unwritten<int>(1), *out = bench.usm<int>(1);
  bench.launch<PlainSecondResult>(groups(1, 1), [=](Item) {
    using namespace sycl::access;
    sycl::frexp(9.0f + *out, sycl::address_space_cast<address_space::global_space, decorated::no>(exponent));
    *out = *exponent + 1;
  });
  expect(*out == 5);
}

CASE(PlainOverflow) {
  float *values = bench.usm<float>(16);
  values[3] = Bad ? 200 : 2;
  bench.launch<PlainOverflow>(groups(1, 16), [=](Item item) {
    float &own = values[item.get_global_id(0)];
    own = sycl::exp(own); // finds: float-overflow
  });
}
