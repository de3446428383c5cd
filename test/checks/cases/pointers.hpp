// USM, host memory and variables.
#include "case.hpp"

CASE(UnguardedStore) {
  float *out = bench.usm<float>(16 * 16);
  bench.launch<UnguardedStore>(groups(1, 32), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_global_id(0);
    if (Bad || id < 16) block_store(out + id * 16, simd<float, 16>(1)); // finds: out-of-bounds
  });
}

CASE(IntoNextTensor) {
  int *first = bench.usm<int>(64), *second = bench.usm<int>(64);
  second[0] = 7;
  ptrdiff_t index = Bad ? second - first : 8;
  bench.launch<IntoNextTensor>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 8>(1).copy_to(first + index); // finds: out-of-bounds
  });
  if (second[0] != 7) std::puts("the bad store was carried out");
}

CASE(ScalarRead) {
  short *data = bench.usm<short>(9, sycl::usm::alloc::host);
  int *out = bench.usm<int>(1);
  int count = Bad ? 10 : 9;
  bench.launch<ScalarRead>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += data[i]; // finds: out-of-bounds
    *out = sum;
  });
}

CASE(OneBadLane) {
  int *out = bench.usm<int>(16);
  bench.launch<OneBadLane>(groups(1, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 8> offsets(item.get_global_id(0), 8);
    offsets[5] = Bad ? 100 : 40;
    scatter<int, 8>(out, offsets, simd<int, 8>(1)); // finds: out-of-bounds
  });
  if (out[14] != 1) std::puts("a good lane was dropped");
}

CASE(CachedLoad) {
  int *data = bench.usm<int>(Bad ? 31 : 32, sycl::usm::alloc::device);
  bench.launch<CachedLoad>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    constexpr properties cached{cache_hint_L1<cache_hint::cached>, cache_hint_L2<cache_hint::cached>};
    prefetch<int, 16>(data + 4096, cached);
    auto unread = block_load<int, 16>(data + 4096, simd_mask<1>(data == nullptr), simd<int, 16>(0));
    auto last = block_load<int, 16>(data + 16, cached); // finds: out-of-bounds
    block_store(data, last + unread);
  });
}

CASE(SwappedPointers) {
  int *large = bench.usm<int>(32), *small = bench.usm<int>(Bad ? 16 : 32);
  int rounds = 3;
  bench.launch<SwappedPointers>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int *from = small, *to = large;
    for (int round = 0; round < rounds; round++) {
      block_store(to + 16, block_load<int, 16>(from) + 1); // finds: out-of-bounds
      int *other = from;
      from = to, to = other;
    }
  });
}

CASE(PointerTable) {
  int **rows = bench.usm<int *>(2);
  rows[0] = bench.usm<int>(16), rows[1] = bench.usm<int>(Bad ? 15 : 16);
  bench.launch<PointerTable>(groups(2, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    block_store(rows[item.get_global_id(0)], simd<int, 16>(1)); // finds: out-of-bounds
  });
}

CASE(PointerInStruct) {
  struct Tensors {
    int *data[2];
    int count;
  } tensors{{bench.usm<int>(16), bench.usm<int>(16) + 16}, Bad ? 17 : 16};
  bench.launch<PointerInStruct>(groups(1, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    int *end = tensors.data[item.get_global_id(0) + 1];
    end[-tensors.count] = tensors.data[0][0]; // finds: out-of-bounds
  });
}

CASE(StructCopy) {
  struct Record {
    int fields[24];
  };
  auto *records = reinterpret_cast<Record *>(bench.usm<int>(Bad ? 47 : 48));
  bench.launch<StructCopy>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    records[1] = records[0]; // finds: out-of-bounds
  });
}

// The optimiser makes one store of the two. It has no line of its own.
CASE(MergedStores) {
  int *in = bench.usm<int>(2), *out = bench.usm<int>(Bad ? 1 : 2);
  bench.launch<MergedStores>(groups(2, 1), [=](Item item) SYCL_ESIMD_KERNEL {
    size_t id = item.get_global_id(0);
    in[id] ? void(out[id] = in[0] / in[id]) : void(out[id] = 2); // finds: out-of-bounds
  });
}

// SYCL rounds such a range up, and runs a copy of the kernel.
CASE(RoundedRange) {
  int *out = bench.usm<int>(2001 * 4);
  auto kernel = [=](sycl::id<1> id) SYCL_ESIMD_KERNEL {
    block_store(out + id * 4, simd<int, 4>(1)); // finds: out-of-bounds
  };
  bench.queue.parallel_for<RoundedRange>(sycl::range<1>(2001 + Bad * 2), kernel).wait();
}

CASE(InHelper) {
  char *out = bench.usm<char>(64);
  auto fill = [](char *place) SYCL_ESIMD_FUNCTION {
    simd<char, 40>(1).copy_to(place); // finds: out-of-bounds
  };
  auto kernel = [=](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
    if (item.get_global_id(0) == 1 && item.get_global_id(1) == 2) fill(out + (Bad ? 25 : 24));
  };
  bench.queue.parallel_for<InHelper>(sycl::nd_range<2>({2, 3}, {1, 3}), kernel).wait();
}

CASE(UseAfterFree) {
  int *stale = sycl::malloc_shared<int>(16, bench.queue);
  if (Bad) sycl::free(stale, bench.queue);
  else bench.owned.push_back(stale);
  int *out = bench.usm<int>(16); // an allocator likes to give the same address again
  bench.launch<UseAfterFree>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto values = block_load<int, 16>(stale); // finds: use-after-free
    block_store(out, values);
  });
}

CASE(HostMemory) {
  std::vector<int> heap(16);
  alignas(64) int stack[16] = {};
  int *in = Bad ? heap.data() : bench.usm<int>(16), *out = Bad ? stack : bench.usm<int>(16);
  bench.launch<HostMemory>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto values = block_load<int, 16>(in); // finds: not-usm
    block_store(out, values);              // finds: not-usm
  });
}

CASE(NullPointer) {
  int *out = Bad ? nullptr : bench.usm<int>(4);
  bench.launch<NullPointer>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    out[2] = 1; // finds: not-usm
  });
}

CASE(MisalignedHalves) {
  sycl::half *base = bench.usm<sycl::half>(64), *out = bench.usm<sycl::half>(16);
  bench.launch<MisalignedHalves>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    constexpr properties claim{alignment < Bad ? 4 : 2 > };
    auto values = block_load<sycl::half, 16>(base + 1, claim); // finds: misaligned
    block_store(out, values);
  });
}

CASE(MisalignedGather) {
  int *data = bench.usm<int>(32);
  bench.launch<MisalignedGather>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto values = gather<int, 8>(data, simd<uint32_t, 8>(0, Bad ? 6 : 8)); // finds: misaligned
    block_store(data, values);
  });
}

CASE(WrappedGather) {
  int *data = bench.usm<int>(64);
  uint32_t row = Bad ? 1 << 16 : 2, pitch = Bad ? 1 << 16 : 64;
  bench.launch<WrappedGather>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 8> offsets(row * pitch, 8);
    auto values = gather<int, 8>(data, offsets); // finds: wrapped-offset
    block_store(data, values);
  });
}

// Clean both ways: the optimiser writes the second `% 3` as a choice between 2 and `slab + 0xffffff`.
CASE(Rotation) {
  uint8_t *data = bench.usm<uint8_t>(4096);
  bench.launch<Rotation>(groups(1, 3), [=](Item item) SYCL_ESIMD_KERNEL {
    unsigned slab = (unsigned(item.get_local_linear_id()) + 2) % 3;
    barrier();
    slab = (slab + 2) % 3;
    block_store(data + (256 + (unsigned(item.get_group_linear_id()) * 3 + slab) * 256), simd<uint8_t, 16>(1));
  });
}

// Clean both ways.
CASE(Hashes) {
  int *table = bench.usm<int>(1024), *out = bench.usm<int>(64 * 8);
  uint32_t size = 1000;
  bench.launch<Hashes>(groups(8, 8), [=](Item item) SYCL_ESIMD_KERNEL {
    uint32_t id = item.get_global_id(0), hash = id * 2654435761u + 12345;
    simd<uint32_t, 8> hashes = simd<uint32_t, 8>(id, 77) * 2654435761u;
    simd<int, 8> sum = gather<int, 8>(table, (hashes >> 22) * 4) + gather<int, 8>(table, (hashes & 1023) * 4);
    sum += gather<int, 8>(table, hashes % size * 4) + table[hash - hash / size * size];
    block_store(out + id * 8, sum + gather<int, 8>(table + 512, simd<int, 8>(0, -4)));
  });
}

static constexpr int SQUARES[8] = {0, 1, 4, 9, 16, 25, 36, 49};
ESIMD_PRIVATE ESIMD_REGISTER(1024) simd<int, 16> kept;

CASE(Variables) {
  int *out = bench.usm<int>(16);
  int index = Bad ? 8 : 7, which = 1;
  bench.launch<Variables>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int first[8], second[8];
    simd<int, 8>(0, 1).copy_to(first);
    simd<int, 8>(8, 1).copy_to(second);
    const int *tables[] = {first, second, SQUARES, out};
    kept = tables[which][3] + tables[which + 1][3] + tables[which + 2][3];
    kept += first[index];   // finds: out-of-bounds
    kept += SQUARES[index]; // finds: out-of-bounds
    block_store(out, kept + 1);
  });
}

// On its first trip, the loop has no pointer yet.
CASE(PointerFromEarlierTrip) {
  int **rows = bench.usm<int *>(3);
  rows[0] = bench.usm<int>(16), rows[1] = bench.usm<int>(Bad ? 15 : 16), rows[2] = nullptr;
  int count = 3;
  bench.launch<PointerFromEarlierTrip>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int *previous = nullptr;
#pragma nounroll
    for (int i = 0; i < count; i++) {
      if (previous) block_store(previous, simd<int, 16>(i)); // finds: out-of-bounds
      previous = rows[i];
    }
  });
}
