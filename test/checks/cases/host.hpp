// What goes wrong between launches, and between the host and the device.
#include <sycl/esimd_check.hpp>

#include "case.hpp"

CASE(UnorderedLaunches) {
  sycl::queue queue{bench.queue.get_context(), bench.queue.get_device()};
  int *middle = bench.usm<int>(16), *out = bench.usm<int>(16);
  auto first = queue.single_task<Step<UnorderedLaunches>>([=]() SYCL_ESIMD_KERNEL {
    block_store(middle, simd<int, 16>(2)); // finds: data-race
  });
  queue.single_task<UnorderedLaunches>(Bad ? sycl::event() : first, [=]() SYCL_ESIMD_KERNEL {
    block_store(out, block_load<int, 16>(middle) + 1); // finds: data-race
  });
  queue.wait();
}

// Clean both ways: they write alternate blocks, and the host another part of the same page.
CASE(InterleavedLaunches) {
  sycl::queue queue{bench.queue.get_context(), bench.queue.get_device()};
  int *data = bench.usm<int>(16 * 9);
  for (int part = 0; part < 2; part++)
    queue.parallel_for<InterleavedLaunches>(groups(4, 1), [=](Item item) SYCL_ESIMD_KERNEL {
      block_store(data + (item.get_group(0) * 2 + part) * 16, simd<int, 16>(part));
    });
  *static_cast<volatile int *>(data + 16 * 8) = 1;
  queue.wait();
}

CASE(HostReadsEarly) {
  int *result = bench.usm<int>(16);
  auto done = bench.queue.single_task<HostReadsEarly>([=]() SYCL_ESIMD_KERNEL {
    block_store(result, simd<int, 16>(2)); // finds: data-race
  });
  if (!Bad) done.wait();
  sink = result[3]; // finds: data-race
  done.wait();
}

CASE(HostTouchesDevice) {
  int *result = bench.usm<int>(16, Bad ? sycl::usm::alloc::device : sycl::usm::alloc::host);
  sink = result[15]; // finds: device-memory-on-host
}

CASE(SourceFreedEarly) {
  int *target = bench.unwritten<int>(1024);
  std::vector<int> rows(1024, 3);
  auto copied = bench.queue.memcpy(target, rows.data(), 4096); // finds: use-after-free
  if (!Bad) copied.wait();
  std::vector<int>().swap(rows);
  copied.wait();
}

CASE(LongCopy) {
  int *source = bench.usm<int>(32), *target = bench.usm<int>(16);
  bench.queue.memcpy(target, source, Bad ? 68 : 64).wait(); // finds: out-of-bounds
}

CASE(OtherContext) {
  sycl::context context = Bad ? sycl::context{bench.queue.get_device()} : bench.queue.get_context();
  int *pinned = sycl::malloc_host<int>(16, context);
  bench.launch<OtherContext>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    block_store(pinned, simd<int, 16>(1)); // finds: not-usm
  });
  sycl::free(pinned, context);
}

CASE(PoolSlice) {
  float *pool = bench.usm<float>(256);
  esimd_check::declare_region(pool, 64 * 4, "logits");
  if (!Bad) esimd_check::release_region(pool);
  bench.launch<PoolSlice>(groups(1, 5), [=](Item item) SYCL_ESIMD_KERNEL {
    block_store(pool + 16 * item.get_local_id(0), simd<float, 16>(1)); // finds: out-of-bounds
  });
  expect(pool[64] == !Bad);
}

CASE(AccessorRange) {
  int *out = bench.usm<int>(16);
  int numbers[64] = {};
  sycl::buffer<int> all{numbers, 64};
  bench.queue
      .submit([&](sycl::handler &handler) {
        sycl::accessor row{all, handler, sycl::range<1>(16), sycl::id<1>(16), sycl::read_only};
        handler.single_task<AccessorRange>([=]() SYCL_ESIMD_KERNEL {
          block_store(out, block_load<int, 16>(row, Bad ? 0 : 64)); // warns: out-of-bounds
        });
      })
      .wait();
}

// Only the bytes that are outside are withheld.
CASE(Overhang) {
  int *first = bench.usm<int>(12), *second = bench.usm<int>(12);
  std::iota(first, first + 12, 1);
  bench.launch<Overhang>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    constexpr int Lanes = Bad ? 16 : 12;
    auto values = block_load<int, Lanes>(first); // finds: out-of-bounds
    block_store(second, values + 1);             // finds: out-of-bounds
  });
  expect(second[0] == 2 && second[11] == 13 && second[12] == 0);
}

CASE(NarrowedIndex) {
  char *data = bench.usm<char>(256);
  int64_t start = (Bad ? 1ll << 32 : 0) + 128;
  bench.launch<NarrowedIndex>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int offset = start;
    block_store(data + offset, simd<char, 64>(1)); // finds: wrapped-offset
  });
}

const int Primes[4] = {2, 3, 5, 7};

CASE(ConstantOffsets) {
  int *out = bench.usm<int>(2), index = 1;
  bench.launch<ConstantOffsets>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int own[8];
    for (int n = 0; n < 8; n++) own[n * index] = n;
    out[0] = *static_cast<volatile int *>(own + (Bad ? 8 : 7));          // finds: out-of-bounds
    out[1] = *static_cast<const volatile int *>(Primes + (Bad ? 4 : 3)); // finds: out-of-bounds
  });
}

CASE(RunTimeArray) {
  int *out = bench.usm<int>(8), rows = 4, last = Bad ? 4 : 3;
  bench.launch<RunTimeArray>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    int *own = static_cast<int *>(__builtin_alloca_with_align(rows * 32, 512));
    for (int row = 0; row < rows; row++) block_store(own + 8 * row, simd<int, 8>(row));
    block_store(out, block_load<int, 8>(own + 8 * last)); // finds: out-of-bounds
  });
}

CASE(FreeIsNoWait) {
  sycl::queue queue{bench.queue.get_context(), bench.queue.get_device()};
  int *middle = bench.usm<int>(16), *out = bench.usm<int>(16), *unrelated = sycl::malloc_device<int>(4, queue);
  auto first = queue.single_task<Step<FreeIsNoWait>>([=]() SYCL_ESIMD_KERNEL {
    block_store(middle, simd<int, 16>(2)); // finds: data-race
  });
  sycl::free(unrelated, queue);
  queue.single_task<FreeIsNoWait>(Bad ? sycl::event() : first, [=]() SYCL_ESIMD_KERNEL {
    block_store(out, block_load<int, 16>(middle) + 1); // finds: data-race
  });
  queue.wait();
}

CASE(NodesWithoutEdge) {
  sycl::queue queue{bench.queue.get_context(), bench.queue.get_device()};
  int *middle = bench.unwritten<int>(16), *out = bench.usm<int>(16);
  sycl::ext::oneapi::experimental::command_graph graph{queue.get_context(), queue.get_device()};
  graph.begin_recording(queue);
  auto filled = queue.memset(middle, 0, 64);
  auto first = queue.single_task<Step<NodesWithoutEdge>>(filled, [=]() SYCL_ESIMD_KERNEL {
    block_store(middle, block_load<int, 16>(out + 0) + 1); // finds: data-race
  });
  queue.single_task<NodesWithoutEdge>(Bad ? filled : first, [=]() SYCL_ESIMD_KERNEL {
    if (block_load<int, 16>(middle)[0] == 5) *out = 0; // finds: data-race
  });
  graph.end_recording();
  queue.ext_oneapi_graph(graph.finalize()).wait();
}

// Clean both ways: the part is of another buffer than the placeholder, though of one as large.
CASE(BuffersOfOneSize) {
  sycl::buffer<int> left{64}, right{64};
  sycl::accessor<int> placeholder{left};
  bench.queue.submit([&](sycl::handler &handler) {
    handler.require(placeholder);
    sycl::accessor start{right, handler, sycl::range<1>(8)};
    handler.single_task<BuffersOfOneSize>([=]() SYCL_ESIMD_KERNEL {
      block_store<int, 8>(start, 0, 1);
      block_store<int, 8>(placeholder, 224, 2);
    });
  });
  expect(!bench.queue.get_device().has(sycl::aspect::usm_system_allocations));
}

CASE(UnusedInOneTrip) {
  int *in = bench.usm<int>(Bad ? 32 : 48), *out = bench.usm<int>(16);
  bench.launch<UnusedInOneTrip>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 48> rows = 0;
#pragma nounroll
    for (int row = 0; row < 3; row++) rows.select<16, 1>(16 * row) = block_load<int, 16>(in + 16 * row); // warns: out-of-bounds
    simd<int, 8> sum = 0;
#pragma nounroll
    for (int part = 0; part < 4; part++) sum += rows.select<8, 1>(8 * part);
    block_store<int, 8>(out, sum);
  });
}

CASE(UsedInTheLastTrip) {
  int *in = bench.usm<int>(Bad ? 32 : 48), *out = bench.usm<int>(16);
  bench.launch<UsedInTheLastTrip>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 48> rows = 0;
#pragma nounroll
    for (int row = 0; row < 3; row++) rows.select<16, 1>(16 * row) = block_load<int, 16>(in + 16 * row); // finds: out-of-bounds
    simd<int, 8> sum = 0;
#pragma nounroll
    for (int part = 1; part < 5; part++) sum += rows.select<8, 1>(8 * part);
    block_store<int, 8>(out, sum);
  });
}

CASE(UnusedOverread) {
  int *in = bench.usm<int>(16), *out = bench.usm<int>(16), rounds = 2;
  bench.launch<UnusedOverread>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 48> rows = 0;
    for (int round = 0; round < rounds; round++) {
      rows.select<16, 1>(16) += block_load<int, 16>(in);
      rows.select<16, 1>(32) = block_load<int, 16>(in + (Bad ? 16 : 0)); // warns: out-of-bounds
    }
    block_store<int, 16>(out, rows.select<16, 1>(16));
  });
}
