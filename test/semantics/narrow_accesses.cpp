// 1- and 2-byte gathers, scatters and copies must change exactly the intended bytes and no neighbour.
// Each kernel moves N elements from one place of a surface, a pointer's array or SLM to another.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
#include <vector>
namespace es = sycl::ext::intel::esimd;
using es::simd;

enum Way { Scatter, MaskedScatter, Copy };
enum Space { Surface, Pointer, Slm };
constexpr int Bytes = 512, From = 3, To = 131; // odd element indices, so no access is dword-aligned
constexpr int Lengths[] = {1, 7, 8, 16, 40};

template <class T, int N, class Memory> void move(Way way, Memory memory) {
  simd<uint32_t, N> lane(0, 1);
  if (way == Copy) {
    simd<T, N> values;
    if constexpr (std::is_pointer_v<Memory>) {
      values.copy_from(memory + From);
      values.copy_to(memory + To);
    } else {
      values.copy_from(memory, From * sizeof(T));
      values.copy_to(memory, To * sizeof(T));
    }
    return;
  }
  // A message has at most 32 lanes.
  constexpr int Lanes = N > 32 ? 8 : N;
  for (int first = 0; first < N; first += Lanes) {
    simd<uint32_t, Lanes> some = lane.template select<Lanes, 1>(first);
    simd<uint32_t, Lanes> from = (From + some * 3) * sizeof(T), to = (To + some * 2) * sizeof(T);
    es::simd_mask<Lanes> mask = some % 3 != (way == MaskedScatter ? 1 : 3);
    es::scatter<T, Lanes>(memory, to, es::gather<T, Lanes>(memory, from, mask), mask);
  }
}

template <class T, class Memory> void moveAny(int length, Way way, Memory memory) {
  switch (length) {
  case 1: return move<T, 1>(way, memory);
  case 7: return move<T, 7>(way, memory);
  case 8: return move<T, 8>(way, memory);
  case 16: return move<T, 16>(way, memory);
  case 40: return move<T, 40>(way, memory);
  }
}

template <class T> void launch(sycl::queue &queue, std::vector<T> &data, Space space, int length, Way way) {
  T *array = sycl::malloc_shared<T>(data.size(), queue);
  std::copy(data.begin(), data.end(), array);
  {
    sycl::buffer buffer(data);
    queue.submit([&](sycl::handler &handler) {
      sycl::accessor surface(buffer, handler);
      sycl::local_accessor<T> slm(data.size(), handler);
      handler.parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
        constexpr int Step = 64 / sizeof(T);
        if (space == Surface) return moveAny<T>(length, way, surface);
        if (space == Pointer) return moveAny<T>(length, way, array);
        for (int at = 0; at < Bytes; at += 64)
          es::block_store<T, Step>(slm, at, es::block_load<T, Step>(array + at / sizeof(T)));
        moveAny<T>(length, way, slm);
        for (int at = 0; at < Bytes; at += 64)
          es::block_store<T, Step>(array + at / sizeof(T), es::block_load<T, Step>(slm, at));
      });
    }).wait();
  }
  if (space != Surface) std::copy_n(array, data.size(), data.begin());
  sycl::free(array, queue);
}

// Prints a line for each run: the element size, space, length and way, then all elements afterwards.
template <class T> void runAll(sycl::queue &queue) {
  for (Space space : {Surface, Pointer, Slm})
    for (int length : Lengths)
      for (Way way : {Scatter, MaskedScatter, Copy}) {
        std::vector<T> data(Bytes / sizeof(T));
        for (size_t i = 0; i < data.size(); ++i) data[i] = T(i * 0x0301 + 5);
        launch(queue, data, space, length, way);
        std::printf("%zu %d %d %d", sizeof(T), space, length, way);
        for (T value : data) std::printf(" %u", unsigned(value));
        std::printf("\n");
      }
}

int main() {
  sycl::queue queue(sycl::gpu_selector_v);
  runAll<uint8_t>(queue);
  runAll<uint16_t>(queue);
}
