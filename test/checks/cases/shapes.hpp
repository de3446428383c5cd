// Regions of a vector, and the surfaces of 2D blocks.
#include "case.hpp"

CASE(RegionRead) {
  int *data = bench.usm<int>(16);
  int first = Bad ? 10 : 8;
  bench.launch<RegionRead>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values = block_load<int, 16>(data);
    simd<int, 8> part = values.select<8, 1>(first); // finds: region-out-of-bounds
    block_store(data, part);
  });
}

CASE(RegionWrite) {
  int *data = bench.usm<int>(16);
  bench.launch<RegionWrite>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values = block_load<int, 16>(data);
    values.select<4, 4>(Bad ? 4 : 3) = 1; // finds: region-out-of-bounds
    block_store(data, values);
  });
}

CASE(LongVectorInLoop) {
  int *data = bench.usm<int>(128);
  int rows = Bad ? 9 : 8;
  bench.launch<LongVectorInLoop>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 128> values(data);
    for (int row = 0; row < rows; row++) values.select<16, 1>(row * 16) = row; // finds: region-out-of-bounds
    values.copy_to(data);
  });
}

CASE(IndirectRegion) {
  int *data = bench.usm<int>(16);
  uint16_t last = Bad ? 3 : 2;
  bench.launch<IndirectRegion>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values = block_load<int, 16>(data);
    simd<uint16_t, 8> indices(last - 1, 2), far(8, 4);
    values.iupdate(far, simd<int, 8>(1), far < 16);
    simd<int, 8> picked = values.iselect(indices); // finds: region-out-of-bounds
    block_store(data, picked);
  });
}

CASE(SurfaceRules) {
  float *in = bench.usm<float>(1024), *out = bench.usm<float>(128);
  bench.launch<SurfaceRules>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto sum = load_2d<float, 8, 4>(in, Bad ? 31 : 63, 7, 63, 0, 0);   // finds: invalid-2d-surface
    sum += load_2d<float, 8, 4>(in, 63, 7, Bad ? 71 : 79, 0, 0);       // finds: invalid-2d-surface
    sum += load_2d<float, 8, 4>(in, 127, 7, Bad ? 63 : 127, 0, 0);     // finds: invalid-2d-surface
    sum += load_2d<float, 8, 4>(in + (Bad ? 4 : 16), 63, 7, 63, 0, 0); // finds: invalid-2d-surface
    prefetch_2d<float, 8, 4>(
        in + 1, 5, 7, 5, 0, 4096,
        properties{cache_hint_L1<cache_hint::cached>, cache_hint_L2<cache_hint::cached>});
    block_store(out, sum);
  });
}

CASE(SurfaceTallerThanMemory) {
  float *matrix = bench.usm<float>(6 * 16);
  bench.launch<SurfaceTallerThanMemory>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto corner = load_2d<float, 8, 4>(matrix, 63, 5, 63, -4, -2);
    store_2d<float, 8, 4>(matrix, 63, Bad ? 7 : 5, 63, 12, 4, corner); // finds: out-of-bounds
  });
}

CASE(OverlappingMediaBlocks) {
  std::vector<uint32_t> pixels(16 * 8);
  sycl::image<2> picture{pixels.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::unsigned_int8,
                         sycl::range<2>(16, 8)};
  bench.queue.submit([&](sycl::handler &handler) {
    auto out = picture.get_access<sycl::uint4, sycl::access::mode::write>(handler);
    handler.parallel_for<OverlappingMediaBlocks>(groups(2, 1), [=](Item item) SYCL_ESIMD_KERNEL {
      unsigned id = item.get_global_id(0);
      media_block_store<uint8_t, 4, 32>(out, 0, id * (Bad ? 3 : 4), simd<uint8_t, 128>(id)); // finds: data-race
    });
  });
}
