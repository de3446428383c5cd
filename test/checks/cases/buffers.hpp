// Accessors, which are surfaces in stateful mode and pointers otherwise.
#include "case.hpp"

// Runs `make(accessor)` over a buffer of zeros.
template <class Name, class T, class Make>
void with_buffer(Bench &bench, size_t count, sycl::nd_range<1> range, Make make) {
  std::vector<T> data(count);
  sycl::buffer buffer{data};
  bench.queue.submit([&](sycl::handler &handler) {
    handler.parallel_for<Name>(range, make(sycl::accessor{buffer, handler}));
  });
}

CASE(UnguardedBufferStore) {
  with_buffer<UnguardedBufferStore, float>(bench, 16 * 16, groups(1, 32), [](auto out) {
    return [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned id = item.get_global_id(0);
      if (Bad || id < 16) block_store(out, id * 64, simd<float, 16>(1)); // finds: out-of-bounds
    };
  });
}

CASE(BufferGatherTail) {
  with_buffer<BufferGatherTail, int>(bench, 21, groups(1, 1), [](auto data) {
    return [=](Item item) SYCL_ESIMD_KERNEL {
      simd<uint32_t, 16> offsets(item.get_global_id(0) + 32, 4);
      simd_mask<16> inside = offsets < (Bad ? 88 : 84);
      simd<int, 16> tail = gather<int, 16>(data, offsets, inside, simd<int, 16>(0)); // finds: out-of-bounds
      tail.copy_to(data, 0);
    };
  });
}

CASE(BeforeBuffer) {
  with_buffer<BeforeBuffer, int>(bench, 64, groups(1, 2), [](auto data) {
    return [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned row = item.get_global_id(0) + !Bad;
      auto above = block_load<int, 8>(data, (row - 1) * 32); // finds: out-of-bounds
      block_store(data, 128 + row * 32, above);
    };
  });
}

CASE(WrappedBlockOffset) {
  with_buffer<WrappedBlockOffset, int>(bench, 64, groups(1, 1), [](auto out) {
    unsigned pitch = Bad ? 1 << 16 : 2, row = Bad ? 1 << 14 : 2;
    return [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned first = (row + unsigned(item.get_global_id(0))) * pitch;
      block_store(out, first * 4, simd<int, 8>(1)); // finds: wrapped-offset
    };
  });
}

CASE(WrappedBufferScatter) {
  with_buffer<WrappedBufferScatter, int>(bench, 64, groups(1, 1), [](auto out) {
    unsigned first = Bad ? 1 << 30 : 8;
    return [=](Item) SYCL_ESIMD_KERNEL {
      simd<uint32_t, 8> indices(first, 2);
      scatter<int, 8>(out, indices * 4, simd<int, 8>(1)); // finds: wrapped-offset
    };
  });
}

// Clean both ways: the optimiser spells these steps as large positive constants.
CASE(NegativeSteps) {
  with_buffer<NegativeSteps, int>(bench, 256, groups(1, 1), [](auto data) {
    int back = -3;
    unsigned row = 5, pitch = 2;
    return [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned id = item.get_global_id(0);
      auto sum = block_load<int, 4>(data, (row * pitch - 1 + id) * 16);
      sum += block_load<int, 4>(data, (row + (id == 0 ? -1 : 2)) * 16);
      sum += block_load<int, 4>(data, (row + (back >> 1)) * 16);
      sum += block_load<int, 4>(data, (row + (back & ~1)) * 16);
      sum += gather<int, 4>(data, simd<uint32_t, 4>(row * 16, back * 4));
      block_store(data, 512 + row * -16, sum);
    };
  });
}

CASE(MisalignedBufferBlock) {
  with_buffer<MisalignedBufferBlock, int>(bench, 64, groups(1, 1), [](auto out) {
    unsigned offset = Bad ? 20 : 32, odd = 77;
    return [=](Item) SYCL_ESIMD_KERNEL {
      block_store(out, offset, simd<int, 8>(1)); // finds: misaligned
      unsigned rounded = odd & ~15u;
      block_store(out, rounded, simd<int, 8>(2));
    };
  });
}

// Clean both ways: on a GPU a buffer is aligned, wherever the host keeps its data.
CASE(UnalignedHostData) {
  alignas(64) int data[33] = {};
  sycl::buffer buffer{data + 1, sycl::range<1>(32)};
  bench.queue.submit([&](sycl::handler &handler) {
    sycl::accessor out{buffer, handler};
    handler.single_task<UnalignedHostData>(
        [=]() SYCL_ESIMD_KERNEL { simd<int, 16>(1).copy_to(out, 64, vector_aligned); });
  });
}

CASE(BufferAtomic) {
  with_buffer<BufferAtomic, unsigned>(bench, Bad ? 7 : 8, groups(2, 2), [](auto bins) {
    return [=](Item) SYCL_ESIMD_KERNEL {
      atomic_update<atomic_op::inc, unsigned, 8>(bins, simd<uint32_t, 8>(0, 4)); // finds: out-of-bounds
    };
  });
}

CASE(OverlappingRows) {
  with_buffer<OverlappingRows, int>(bench, 64, groups(4, 1), [](auto out) {
    return [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned id = item.get_global_id(0);
      block_store(out, id * (Bad ? 48 : 64), simd<int, 16>(id)); // finds: data-race
    };
  });
}

CASE(PastSubBuffer) {
  std::vector<int> data(256);
  sycl::buffer whole{data};
  sycl::buffer<int> part{whole, sycl::id<1>(0), sycl::range<1>(Bad ? 64 : 72)};
  bench.queue.submit([&](sycl::handler &handler) {
    sycl::accessor out{part, handler};
    handler.single_task<PastSubBuffer>([=]() SYCL_ESIMD_KERNEL {
      block_store(out, 256, simd<int, 8>(1)); // finds: out-of-bounds
    });
  });
}

// Clean both ways. The optimiser leaves no trace of this rounding.
CASE(RoundedInPlace) {
  sycl::buffer<int> data{64};
  uint32_t offset = 52;
  bench.queue.submit([&](sycl::handler &handler) {
    sycl::accessor out{data, handler};
    handler.single_task<RoundedInPlace>(
        [=]() SYCL_ESIMD_KERNEL { block_store<int, 4>(out, offset & -16, simd<int, 4>(1)); });
  });
}
