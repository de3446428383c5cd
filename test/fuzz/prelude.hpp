#include <cstdio>
#include <cstring>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>
#include <sycl/sycl.hpp>
#include <unistd.h>

namespace es = sycl::ext::intel::esimd;
namespace xs = sycl::ext::intel::experimental::esimd;
namespace ox = sycl::ext::oneapi::experimental;
using namespace es;
using u8 = uint8_t; using u16 = uint16_t; using u32 = uint32_t; using u64 = uint64_t;
using i8 = int8_t; using i16 = int16_t; using i32 = int32_t; using i64 = int64_t;
using f16 = sycl::half; using bf16 = sycl::ext::oneapi::bfloat16; using tf32 = xs::tfloat32;
using f32 = float; using f64 = double;
using Buffer = sycl::accessor<u8>;

#define NOINLINE SYCL_ESIMD_FUNCTION __attribute__((noinline))
#define ALIGNED properties{alignment<16>}
#define HINTS(l1, l2) properties{cache_hint_L1<cache_hint::l1>, cache_hint_L2<cache_hint::l2>}
#define LOAD_HINTS HINTS(cached, cached)
#define STORE_HINTS HINTS(write_back, write_back)
#define ATOMIC_HINTS HINTS(uncached, write_back)

template <class To, class T, int N> simd<To, N * sizeof(T) / sizeof(To)> bits_as(simd<T, N> v) {
  return v.template bit_cast_view<To>().read();
}

// A raw send's payload: each row of `Lanes` elements is padded to a multiple of `Bytes`.
template <class Slot, int Lanes, int Bytes, class T, int N> auto in_rows(simd<T, N> v) {
  constexpr int pitch = (Lanes * sizeof(Slot) + Bytes - 1) / Bytes * Bytes / sizeof(Slot);
  simd<Slot, N / Lanes * pitch> rows = 0;
  rows.template bit_cast_view<Slot, N / Lanes, pitch>().template select<N / Lanes, 1, Lanes, 1>(0, 0) = simd<Slot, N>(v);
  return rows;
}

template <class T, int N, int Lanes, class Slot, int Size> simd<T, N> from_rows(simd<Slot, Size> rows) {
  return rows.template replicate_vs_w<N / Lanes, Size / (N / Lanes), Lanes>(0);
}

struct Test {
  u32 seed, bytes, result_bytes;
  void (*launch)(sycl::handler &, u8 *usm, Buffer &, u8 *results);
};

// Returns what the kernel leaves in its USM, its buffer and its results, end to end.
std::vector<u8> run(sycl::queue &queue, const Test &test) {
  static const u32 patterns[][2] = {PATTERNS};
  std::vector<u8> all(2 * test.bytes + test.result_bytes);
  for (u32 i = 0; i < all.size() / 4; ++i) {
    u32 word = i + test.seed * 7919;
    for (u32 factor : {0x9E3779B1u, 0x85EBCA6Bu}) word *= factor, word ^= word >> 15;
    word = (word * 0xC2B2AE35u & patterns[word >> 20 & 7][0]) | patterns[word >> 20 & 7][1];
    std::memcpy(&all[4 * i], &word, 4);
  }
  u8 *usm = sycl::aligned_alloc_shared<u8>(64, test.bytes, queue);
  u8 *results = sycl::aligned_alloc_shared<u8>(64, test.result_bytes, queue);
  std::memcpy(usm, &all[0], test.bytes);
  std::memcpy(results, &all[2 * test.bytes], test.result_bytes);
  {
    sycl::buffer<u8> memory(&all[test.bytes], test.bytes);
    queue.submit([&](sycl::handler &handler) {
      Buffer buffer(memory, handler);
      test.launch(handler, usm, buffer, results);
    }).wait_and_throw();
  }
  std::memcpy(&all[0], usm, test.bytes);
  std::memcpy(&all[2 * test.bytes], results, test.result_bytes);
  sycl::free(usm, queue), sycl::free(results, queue);
  return all;
}
