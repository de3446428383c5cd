// Right programs that the headers of DPC++ 2025.3 get wrong.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
namespace xs = sycl::ext::intel::experimental::esimd;
using bf16 = sycl::ext::oneapi::bfloat16;
using xmx_float = sycl::ext::intel::experimental::esimd::tfloat32;

int wrong;
void expect(const char *what, int index, double found, double expected) {
  if (found != expected && wrong++ < 9) std::printf("%s[%d] is %g, not %g\n", what, index, found, expected);
}

// Two blocks side by side, from a matrix of 64 columns whose elements count up.
template <class T, int Width, int Height, bool Packed, bool ByDescriptor = false> void loadTwoBlocks(sycl::queue &q) {
  constexpr int Count = 2 * Width * Height, Pack = Packed ? 4 / sizeof(T) : 1, Row = 64 * sizeof(T) - 1;
  T *in = sycl::aligned_alloc_shared<T>(64, 64 * Height, q), *out = sycl::malloc_shared<T>(Count, q);
  for (int i = 0; i < 64 * Height; ++i) in[i] = i;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     if constexpr (ByDescriptor) {
       xs::config_2d_mem_access<T, Width, Height, 2> block(in, Row, Height - 1, Row, 0, 0);
       xs::lsc_load_2d<T, Width, Height, 2, false, Packed>(block).copy_to(out);
     } else
       load_2d<T, Width, Height, 2, false, Packed>(in, Row, Height - 1, Row, 0, 0).copy_to(out);
   }).wait();
  for (int i = 0; i < Count; ++i) {
    int block = i / (Width * Height), rest = i % (Width * Height);
    int row = rest / (Width * Pack) * Pack + rest % Pack, column = block * Width + rest / Pack % Width;
    expect("blocks", i, out[i], T(64 * row + column));
  }
}

int main() {
  sycl::queue q;
  loadTwoBlocks<uint16_t, 16, 3, false>(q);
  loadTwoBlocks<uint16_t, 16, 3, false, true>(q);
  loadTwoBlocks<uint16_t, 4, 3, false>(q);
  loadTwoBlocks<uint16_t, 12, 5, false>(q);
  loadTwoBlocks<uint16_t, 8, 6, true>(q);
  loadTwoBlocks<uint8_t, 32, 3, false>(q);
  loadTwoBlocks<uint32_t, 8, 3, false>(q);
  loadTwoBlocks<uint32_t, 8, 4, false>(q);

  bf16 *numbers = sycl::aligned_alloc_shared<bf16>(64, 64, q);
  int *whole = sycl::malloc_shared<int>(24, q);
  for (int i = 0; i < 8; ++i) numbers[i] = 100.f * i - 300;
  numbers[3] = 0.75f;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<bf16, 8> given(numbers);
     simd<int, 8>(saturate<int8_t>(given)).copy_to(whole);
     simd<int, 8>(saturate<uint8_t>(given)).copy_to(whole + 8);
     simd<xmx_float, 8> wide = simd<float, 8>(given);
     saturate<int>(wide).copy_to(whole + 16);
     saturate<bf16>(given).copy_to(numbers + 8);
#ifdef STORE
     store_2d<bf16, 8, 1>(numbers, 63, 0, 63, 0, 0, given); // refused
#else
     store_2d<uint16_t, 8, 1>((uint16_t *)numbers, 63, 0, 63, 16, 0, given.bit_cast_view<uint16_t>().read());
#endif
   }).wait();
  for (int i = 0; i < 8; ++i) {
    float given = numbers[i];
    expect("signed", i, whole[i], std::clamp(int(given), -128, 127));
    expect("unsigned", i, whole[8 + i], std::clamp(int(given), 0, 255));
    expect("tfloat32", i, whole[16 + i], int(given));
    expect("unit", i, numbers[8 + i], std::clamp(given, 0.f, 1.f));
    expect("stored", i, numbers[16 + i], given);
  }
  std::puts(wrong ? "FAIL" : "PASS");
}
