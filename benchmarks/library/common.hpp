// What the library's kernels share. Each has a `run`, which checks a sample of its results on the host.
#pragma once
#include <chrono>
#include <cmath>
#include <random>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

using namespace sycl::ext::intel::esimd;
using sycl::half;
using Item = sycl::nd_item<1>;

struct Bench {
  sycl::queue queue;
  int size = 1, launches = 1;
  double fastest = INFINITY;
  std::minstd_rand random;

  // Multiples of 1/8 from -1 to 1, or any bits for integers.
  template <class T> T *filled(size_t count) {
    T *memory = sycl::aligned_alloc_shared<T>(64, count, queue);
    for (size_t i = 0; i < count; ++i) memory[i] = std::is_integral_v<T> ? T(random()) : T(random() % 17 / 8.0f - 1);
    return memory;
  }

  template <class Name, class Body> void launch(size_t items, size_t group, Body body) {
    for (int n = 0; n < launches; ++n) {
      const auto start = std::chrono::steady_clock::now();
      queue.parallel_for<Name>(sycl::nd_range<1>(items, group), body).wait_and_throw();
      fastest = std::min(fastest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
};

inline bool is_near(float found, float expected) { return std::fabs(found - expected) <= 0.01f * (1 + std::fabs(expected)); }
