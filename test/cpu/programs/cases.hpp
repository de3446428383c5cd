// One program holds many cases, because each compilation takes seconds. The first argument names the case.
#pragma once
#include "../../corpus/check.hpp"
#include <map>
#include <string>
#include <sycl/ext/intel/esimd.hpp>

namespace es = sycl::ext::intel::esimd;
namespace ex = sycl::ext::intel::experimental::esimd;
using es::simd;
using Item = sycl::nd_item<1>;
using Range = sycl::nd_range<1>;

inline std::map<std::string, void (*)(sycl::queue &, int *)> cases;

// A case gets 4096 zeroed integers of shared memory.
#define CASE(name)                                                                                           \
  void name(sycl::queue &q, int *out);                                                                       \
  const bool has_##name = cases[#name] = name;                                                               \
  void name(sycl::queue &q, int *out)

int main(int, char **arguments) {
  sycl::queue q{sycl::gpu_selector_v};
  check::Arena memory{q};
  cases.at(arguments[1])(q, memory.array<int>(4096));
  return check::report();
}
