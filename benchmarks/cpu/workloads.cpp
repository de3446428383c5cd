// Usage: workloads esimd|plain NAME RUNS
// Runs one workload, as an ESIMD kernel or as the same work in plain SYCL, checks it against the host, and
// prints the seconds of the fastest run.
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace es = sycl::ext::intel::esimd;

constexpr int lanes = 16, side = 2048, elements = side * side, table_size = 4096, steps = 64;
template <int N> using Floats = es::simd<float, N>;

struct Data {
  float *in; // with a spare row on each side
  uint32_t *indices;
  float *out;
};

// Each workload gives one element, and the `width` elements from `i` on.
struct Wide {
  static constexpr int width = lanes;
};

struct Stencil : Wide {
  static float one(Data d, int i) {
    return 0.5f * d.in[i] + 0.125f * (d.in[i - 1] + d.in[i + 1] + d.in[i - side] + d.in[i + side]);
  }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    const float *at = d.in + i;
    return 0.5f * Floats<N>(at) + 0.125f * (Floats<N>(at - 1) + Floats<N>(at + 1) + Floats<N>(at - side) + Floats<N>(at + side));
  }
};

struct Arithmetic : Wide {
  template <class T> static T iterate(T start) {
    T offset = start * 0.25f - 0.5f, value = start;
    for (int step = 0; step < steps; ++step) value = value * value + offset;
    return value;
  }
  static float one(Data d, int i) { return iterate(d.in[i]); }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION { return iterate(Floats<N>(d.in + i)); }
};

struct Gather : Wide {
  static float one(Data d, int i) { return d.in[d.indices[i]]; }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    return es::gather<float, N>(d.in, es::simd<uint32_t, N>(d.indices + i) * uint32_t(sizeof(float)));
  }
};

struct Transcendental : Wide {
  static float one(Data d, int i) { return sycl::exp(-d.in[i]) * sycl::sin(6 * d.in[i]); }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    const Floats<N> x(d.in + i);
    return es::exp(Floats<N>(-x)) * es::sin(Floats<N>(6.0f * x));
  }
};

// A histogram in a long vector, which is indexed by data.
struct Indexed : Wide {
  static int bin(uint32_t index, int step) { return (index + 37 * step) % 512; }
  static float one(Data d, int i) {
    int count = 0, first = i / lanes * lanes;
    for (int step = 0; step < steps; ++step) count += bin(d.indices[first + step % lanes], step) == i % lanes;
    return count;
  }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    es::simd<float, 512> counts = 0;
#pragma nounroll
    for (int step = 0; step < steps; ++step) counts.select<1, 1>(bin(d.indices[i + step % lanes], step)) += 1.0f;
    return counts.select<lanes, 1>(0);
  }
};

// Eight lanes fill half of an AVX-512 register.
template <class Work> struct Narrow : Work {
  static constexpr int width = 8;
};

struct Odd : Arithmetic {
  static constexpr int width = 48;
};

struct Bytes : Wide {
  static float one(Data d, int i) { return reinterpret_cast<uint8_t *>(d.in)[d.indices[i]]; }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    return es::gather<uint8_t, N>(reinterpret_cast<uint8_t *>(d.in), es::simd<uint32_t, N>(d.indices + i));
  }
};

// Each lane reads another row, so no two share a cache line.
struct Transposed : Wide {
  static float one(Data d, int i) { return d.in[i % side * side + i / side]; }
  template <int N> static Floats<N> many(Data d, int i) SYCL_ESIMD_FUNCTION {
    return es::gather<float, N>(d.in + i / side, es::simd<uint32_t, N>(i % side * side * 4, side * 4));
  }
};

// Each group reverses the rows of its tile by way of SLM: a barrier with very little work around it.
struct Exchange : Wide {
  static constexpr int rows = 16, tile = rows * width;
  static float one(Data d, int i) { return d.in[i] + d.in[i ^ (tile - width)]; }

  static sycl::event submit(sycl::queue &queue, Data d, size_t count, bool is_esimd) {
    if (is_esimd)
      return queue.parallel_for(sycl::nd_range<1>(count / width, rows), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        es::slm_init<4 * tile>();
        const size_t i = item.get_global_id(0) * width, own = item.get_local_id(0);
        const Floats<width> row(d.in + i);
        es::slm_block_store(4 * width * own, row);
        es::barrier();
        (row + es::slm_block_load<float, width>(4 * width * (rows - 1 - own))).copy_to(d.out + i);
      });
    return queue.submit([&](sycl::handler &handler) {
      sycl::local_accessor<float> shared(tile, handler);
      handler.parallel_for(sycl::nd_range<1>(count, tile), [=](sycl::nd_item<1> item) {
        const size_t i = item.get_global_id(0), own = item.get_local_id(0);
        const float value = shared[own] = d.in[i];
        sycl::group_barrier(item.get_group());
        d.out[i] = value + shared[own ^ (tile - width)];
      });
    });
  }
};

// As many ESIMD programs are launched.
struct StencilInGroupsOfOne : Stencil {};

template <class Work> sycl::event submit(sycl::queue &queue, Data d, size_t count, bool is_esimd) {
  if (!is_esimd) return queue.parallel_for(sycl::range(count), [=](sycl::id<1> i) { d.out[i] = Work::one(d, i); });
  if constexpr (std::is_same_v<Work, StencilInGroupsOfOne>)
    return queue.parallel_for(sycl::nd_range<1>(count / lanes, 1), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
      const int i = item.get_group(0) * lanes;
      Work::template many<lanes>(d, i).copy_to(d.out + i);
    });
  else
    return queue.parallel_for(sycl::range(count / Work::width), [=](sycl::id<1> i) SYCL_ESIMD_KERNEL {
      Work::template many<Work::width>(d, i * Work::width).copy_to(d.out + i * Work::width);
    });
}

template <> sycl::event submit<Exchange>(sycl::queue &queue, Data d, size_t count, bool is_esimd) {
  return Exchange::submit(queue, d, count, is_esimd);
}

template <class Work> int measure(size_t count, bool is_esimd, int runs) {
  sycl::queue queue;
  float *const padded = sycl::aligned_alloc_shared<float>(64, count + 2 * side, queue);
  const Data d{padded + side, sycl::aligned_alloc_shared<uint32_t>(64, count, queue),
               sycl::aligned_alloc_shared<float>(64, count, queue)};
  std::minstd_rand random;
  std::generate_n(padded, count + 2 * side, [&] { return random() % 1024 / 1024.0f; });
  std::generate_n(d.indices, count, [&] { return random() % table_size; });
  auto best = std::chrono::duration<double>::max();
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    submit<Work>(queue, d, count, is_esimd).wait_and_throw();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  for (size_t i = 0; i < count; i += 61)
    if (!(std::fabs(d.out[i] - Work::one(d, i)) < 1e-4f)) return std::cerr << "wrong at " << i << '\n', 1;
  return std::cout << best.count() << '\n', 0;
}

int main(int count, char **words) {
  if (count != 4) return std::cerr << "usage: workloads esimd|plain NAME RUNS\n", 2;
  const bool is_esimd = words[1] == std::string("esimd");
  const std::string name = words[2];
  const int runs = std::stoi(words[3]);
  if (name == "stencil") return measure<Stencil>(elements, is_esimd, runs);
  if (name == "arithmetic") return measure<Arithmetic>(elements, is_esimd, runs);
  if (name == "gather") return measure<Gather>(elements, is_esimd, runs);
  if (name == "transcendental") return measure<Transcendental>(elements, is_esimd, runs);
  if (name == "indexed") return measure<Indexed>(elements / 16, is_esimd, runs);
  if (name == "narrow-stencil") return measure<Narrow<Stencil>>(elements, is_esimd, runs);
  if (name == "narrow-arithmetic") return measure<Narrow<Arithmetic>>(elements, is_esimd, runs);
  if (name == "odd") return measure<Odd>(elements / 4 * 3, is_esimd, runs);
  if (name == "bytes") return measure<Bytes>(elements, is_esimd, runs);
  if (name == "transposed") return measure<Transposed>(elements, is_esimd, runs);
  if (name == "barrier") return measure<Exchange>(elements, is_esimd, runs);
  if (name == "groups") return measure<StencilInGroupsOfOne>(elements, is_esimd, runs);
  if (name == "start") return measure<Stencil>(256, is_esimd, runs);
  return std::cerr << "unknown workload " << name << '\n', 2;
}
