// Usage: gemm esimd|plain SIZE ALPHA BETA RUNS INPUT OUTPUT
// Reads A, B and C, each SIZE x SIZE floats, writes the new C, and prints the seconds of the fastest run.
#include "../examples/gemm/gemm.hpp"
#include <chrono>
#include <fstream>
#include <iostream>

constexpr size_t lanes = 16;

// A work-item keeps Rows x Columns sums in registers. Its columns lie 16 apart, so the runtime's vectorizer
// makes whole-vector loads of B. It has no code for edges: the size must be a multiple of a group's share.
template <size_t Rows, size_t Columns>
sycl::event plain(sycl::queue &queue, const gemm::Problem &p, size_t group_height) {
  const sycl::nd_range<2> items({p.m / Rows, p.n / Columns}, {group_height, lanes});
  return queue.parallel_for(items, [=](sycl::nd_item<2> item) [[sycl::reqd_sub_group_size(lanes)]] {
    const size_t top = item.get_global_id(0) * Rows;
    const size_t left = item.get_group(1) * lanes * Columns + item.get_local_id(1);
    float sums[Rows][Columns] = {};
    for (size_t inner = 0; inner < size_t(p.k); ++inner)
#pragma unroll
      for (size_t row = 0; row < Rows; ++row)
#pragma unroll
        for (size_t column = 0; column < Columns; ++column)
          sums[row][column] += p.a[(top + row) * p.lda + inner] * p.b[inner * p.ldb + left + column * lanes];
#pragma unroll
    for (size_t row = 0; row < Rows; ++row)
#pragma unroll
      for (size_t column = 0; column < Columns; ++column) {
        float &c = p.c[(top + row) * p.ldc + left + column * lanes];
        c = p.alpha * sums[row][column] + p.beta * c;
      }
  });
}

int main(int count, char **words) {
  if (count != 8) return std::cerr << "usage: gemm esimd|plain SIZE ALPHA BETA RUNS INPUT OUTPUT\n", 2;
  const int size = std::stoi(words[2]), runs = std::stoi(words[5]);
  const size_t elements = size_t(size) * size, bytes = elements * sizeof(float);
  sycl::queue queue;
  float *const a = sycl::aligned_alloc_shared<float>(64, 4 * elements, queue);
  float *const b = a + elements, *const old_c = b + elements, *const c = old_c + elements;
  std::ifstream(words[6], std::ios::binary).read(reinterpret_cast<char *>(a), 3 * bytes);
  const gemm::Problem p{size, size, size, std::stof(words[3]), a, size, b, size, std::stof(words[4]),
                        c,    size};

  std::ofstream output(words[7], std::ios::binary);
  const auto time = [&](auto submit) {
    auto best = std::chrono::duration<double>::max();
    for (int run = 0; run < runs; ++run) {
      std::copy_n(old_c, elements, c);
      const auto start = std::chrono::steady_clock::now();
      submit().wait_and_throw();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    output.write(reinterpret_cast<char *>(c), bytes);
    std::cout << best.count() << '\n';
  };
  if (words[1] == std::string("esimd")) {
    time([&] { return gemm::multiply<false, false>(queue, p); });
  } else {
    for (const size_t group_height : {4, 16, 64}) {
      time([&] { return plain<8, 2>(queue, p, group_height); });
      time([&] { return plain<4, 4>(queue, p, group_height); });
    }
  }
  sycl::free(a, queue);
}
