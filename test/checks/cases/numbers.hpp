// The first infinity or NaN.
#include "case.hpp"

CASE(TooLargeForHalf) {
  float *in = bench.usm<float>(16);
  sycl::half *out = bench.usm<sycl::half>(16);
  in[5] = Bad ? 70000 : 60000;
  bench.launch<TooLargeForHalf>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    simd<sycl::half, 16> narrow = block_load<float, 16>(in); // finds: float-overflow
    block_store(out, simd<sycl::half, 16>(narrow * sycl::half(0.5f)));
  });
}

// A mask of -inf is meant. Only a row that is masked as a whole goes wrong.
CASE(SoftmaxMask) {
  float *scores = bench.usm<float>(16);
  for (int n = Bad ? 0 : 4; n < 16; n++) std::memcpy(scores + n, "\0\0\x80\xff", 4);
  bench.launch<SoftmaxMask>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto row = block_load<float, 16>(scores);
    float largest = hmax<float>(row);
    simd<float, 16> shifted = row - largest; // finds: nan
    block_store(scores, exp2(shifted));
  });
}

CASE(HarmlessOverflow) {
  float *values = bench.usm<float>(16);
  values[2] = Bad ? 200 : 20;
  bench.launch<HarmlessOverflow>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto grown = exp2(block_load<float, 16>(values)); // warns: float-overflow
    block_store(values, inv(grown + 1.f));
  });
}

CASE(RoundedTooHigh) {
  float *in = bench.usm<float>(16);
  sycl::half *out = bench.usm<sycl::half>(16);
  in[9] = Bad ? 3e5f : 3e4f;
  bench.launch<RoundedTooHigh>(groups(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
    auto narrow = experimental::srnd<16>(block_load<float, 16>(in), simd<uint16_t, 16>(77)); // finds: float-overflow
    block_store(out, narrow);
  });
}
