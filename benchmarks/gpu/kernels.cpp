// Usage: kernels WIDTH OFFSET
// Kernels in the style of libraries for language models, on rows of WIDTH, a multiple of 128. All that is read
// starts OFFSET bytes behind an aligned address. Prints a checksum of each kernel's results.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

using namespace sycl::ext::intel::esimd;
using sycl::half;

constexpr int rows = 16;

struct Data {
  const half *x, *weights, *scales;
  const uint8_t *bytes;
  const int *indices;
  half *out;
  int width, span, count;
  bool has_wide_exponent;
};

#define KERNEL(Name) struct Name : Data { void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL { run(item.get_group(0)); } void run(int row) const; }; \
  ESIMD_INLINE void Name::run(int row) const

template <int N> ESIMD_INLINE simd<float, N> floats(const half *from) { return block_load<half, N>(from); }
template <int N> ESIMD_INLINE float sum_of(simd<float, N> lanes) { return reduce<float>(lanes, std::plus<>()); }

KERNEL(HalfGemv) {
  simd<float, 128> sums = 0;
  for (int k = 0; k < width; k += 128) sums += floats<128>(x + k) * floats<128>(weights + size_t(row) * width + k);
  out[row] = sum_of(sums);
}

KERNEL(Int4Gemv) {
  simd<float, 64> sums = 0;
  for (int k = 0; k < width; k += 128) {
    simd<half, 128> inputs = block_load<half, 128>(x + k);
    simd<uint8_t, 64> packed = block_load<uint8_t, 64>(bytes + size_t(row) * (width / 2) + k / 2);
    simd<float, 64> low = packed & 15, high = packed >> 4;
    simd<float, 64> even = inputs.select<64, 2>(0), odd = inputs.select<64, 2>(1);
    sums += ((low - 8) * even + (high - 8) * odd) * float(scales[row * (width / 128) + k / 128]);
  }
  out[row] = sum_of(sums);
}

KERNEL(Int4ToHalf) {
  for (uint32_t k = 0; k < uint32_t(width); k += 64) {
    simd<uint8_t, 32> packed = block_load<uint8_t, 32>(bytes + (row * width + k) / 2);
    simd<half, 32> low = packed & 15, high = packed >> 4;
    simd<half, 64> both;
    both.select<32, 2>(0) = (low - half(8)) * half(0.25f);
    both.select<32, 2>(1) = (high - half(8)) * half(0.25f);
    block_store<half, 64>(out + size_t(row) * width + k, both, properties{alignment<4>});
  }
}

KERNEL(Fp8Gemv) {
  simd<float, 128> sums = 0;
  for (int k = 0; k < width; k += 128) {
    simd<uint16_t, 128> raw = block_load<uint8_t, 128>(bytes + size_t(row) * width + k);
    simd<uint16_t, 128> sign = raw >> 7 << 15, bits = raw << 8;
    if (!has_wide_exponent) {
      simd<uint16_t, 128> exponent = raw >> 3 & 15;
      bits = sign | (exponent + 8) << 10 | (raw & 7) << 7;
      bits.merge(sign, exponent == 0);
    }
    sums += floats<128>(x + k) * simd<float, 128>(bits.bit_cast_view<half>().read());
  }
  out[row] = sum_of(sums) / 256;
}

KERNEL(RmsNorm) {
  const half *in = weights + size_t(row) * width;
  simd<float, 128> squares = 0;
  for (int k = 0; k < width; k += 128) squares += floats<128>(in + k) * floats<128>(in + k);
  const float factor = rsqrt(sum_of(squares) / width + 1e-6f);
  for (int k = 0; k < width; k += 128)
    block_store<half, 128>(out + size_t(row) * width + k, floats<128>(in + k) * floats<128>(x + k) * factor, properties{alignment<4>});
}

KERNEL(GatedActivation) {
  for (size_t k = 0; k < size_t(width); k += 64) {
    simd<float, 64> gate = floats<64>(weights + row * size_t(width) + k);
    block_store<half, 64>(out + row * size_t(width) + k, gate / (1 + exp(-gate)) * floats<64>(x + k), properties{alignment<4>});
  }
}

KERNEL(ElementCopies) {
  for (int k = 0; k < width; k += 64) {
    simd<half, 64> lanes(weights + size_t(row) * width + k);
    (lanes + lanes).copy_to(out + size_t(row) * width + k);
  }
}

KERNEL(HeadsWithStride) {
  simd<float, 128> sums = 0;
  for (int head = 0; head < width / span; ++head) sums += floats<128>(x + head * span) * floats<128>(weights + head * span);
  out[row] = sum_of(sums);
}

KERNEL(ScalesOfATile) {
  simd<float, 16> sums = 0;
  const int groups = width / 128;
  for (int group = 0; group < groups; ++group) {
    simd<half, 16> column;
#pragma unroll
    for (int n = 0; n < 16; ++n) column[n] = scales[n * groups + group];
    sums += simd<float, 16>(column) * floats<16>(x + 16 * group);
  }
  block_store<half, 16>(out + 16 * row, sums, properties{alignment<4>});
}

KERNEL(ShortBlocks) {
  simd<float, 16> sums = 0;
#pragma unroll
  for (int n = 0; n < 16; ++n) sums += floats<16>(weights + 256 * row + 16 * n) * float(n);
  block_store<half, 16>(out + 16 * row, sums, properties{alignment<4>});
}

KERNEL(ChosenExperts) {
  simd<float, 64> scores[4];
  for (int n = 0; n < 4; ++n) scores[n] = floats<64>(weights + 256 * row + 64 * n);
  for (int n = 0; n < count; ++n) scores[indices[n] & 3] *= 0.5f;
  block_store<half, 64>(out + 64 * row, scores[0] + scores[1] + scores[2] + scores[3], properties{alignment<4>});
}

KERNEL(GatheredRows) {
  for (int k = 0; k < width; k += 128) {
    simd<float, 128> sums = 0;
    for (int n = 0; n < count; ++n) sums += floats<128>(weights + size_t(indices[n]) * width + k);
    block_store<half, 128>(out + size_t(row) * width + k, sums, properties{alignment<4>});
  }
}

KERNEL(RowKeptInMemory) {
  simd<half, 128> kept[64];
  const int tiles = width / 128;
  for (int n = 0; n < tiles; ++n) kept[n] = block_load<half, 128>(weights + size_t(row) * width + 128 * n);
  for (int n = 0; n < tiles; ++n) block_store<half, 128>(out + size_t(row) * width + 128 * n, kept[tiles - 1 - n], properties{alignment<4>});
}

template <class T, class Draw> T *filled(sycl::queue &queue, int count, int offset, Draw draw) {
  T *memory = reinterpret_cast<T *>(sycl::malloc_shared<char>(count * sizeof(T) + offset, queue) + offset);
  for (int i = 0; i < count; ++i) memory[i] = draw(uint32_t(i) * 2654435761u >> 8);
  return memory;
}

template <class... Kernels> void run_all(sycl::queue &queue, const Data &data, int count) {
  auto run = [&](auto kernel) {
    std::fill_n(data.out, count, half(0));
    queue.parallel_for(sycl::nd_range<1>(rows, 1), kernel).wait_and_throw();
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += std::abs(double(data.out[i])) * (1 + i % 7);
    std::printf("%g\n", sum);
  };
  (run(Kernels{data}), ...);
}

int main(int, char **words) {
  sycl::queue queue;
  const int width = std::atoi(words[1]), offset = std::atoi(words[2]), count = rows * std::max(width, 256);
  auto small = [](uint32_t bits) { return half(int(bits % 65) / 32.0f - 1); };
  const Data data{filled<half>(queue, count, offset, small), filled<half>(queue, count, offset, small),
                  filled<half>(queue, count, offset, small), filled<uint8_t>(queue, count, offset, [](uint32_t bits) { return bits & 0xF7; }),
                  filled<int>(queue, 8, offset, [](uint32_t bits) { return bits % rows; }), filled<half>(queue, count, 0, small), width, 128, 8, false};
  run_all<HalfGemv, Int4Gemv, Int4ToHalf, Fp8Gemv, RmsNorm, GatedActivation, ElementCopies, HeadsWithStride, ScalesOfATile, ShortBlocks,
          ChosenExperts, GatheredRows, RowKeptInMemory>(queue, data, count);
}
