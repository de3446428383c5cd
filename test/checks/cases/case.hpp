// CASE(Name) { ... } is compiled twice: with `Bad` true, and as its corrected twin.
// "finds: KIND" or "warns: KIND" marks a line that the faulty one must report; a race is marked at both of its lines.
#pragma once
#include <cstdio>
#include <numeric>
#include <set>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

using namespace sycl::ext::intel::esimd;
namespace experimental = sycl::ext::intel::experimental::esimd;
using Item = sycl::nd_item<1>;

inline sycl::nd_range<1> groups(size_t count, size_t size) { return {count * size, size}; }

struct Bench {
  sycl::queue &queue;
  std::vector<void *> owned = {};

  template <class T> T *usm(size_t count, sycl::usm::alloc kind = sycl::usm::alloc::shared) {
    T *memory = sycl::aligned_alloc<T>(64, count, queue, kind);
    queue.memset(memory, 0, count * sizeof(T)).wait();
    owned.push_back(memory);
    return memory;
  }
  template <class T> T *unwritten(size_t count) {
    return static_cast<T *>(owned.emplace_back(sycl::malloc_device<T>(count, queue)));
  }
  template <class Name, class Body> void launch(sycl::nd_range<1> range, Body body) {
    queue.parallel_for<Name>(range, body).wait();
  }
  ~Bench() {
    for (void *memory : owned) sycl::free(memory, queue);
  }
};

template <class Name> class Step; // names a case's other kernel
inline volatile int sink;

inline void expect(bool is_right) {
  if (!is_right) std::puts("a check has changed a result");
}

struct Case {
  std::string name;
  void (*faulty)(Bench &), (*fixed)(Bench &);
};
inline std::vector<Case> cases;

#define CASE(Name)                                                                                           \
  template <bool Bad> struct Name {                                                                          \
    static void run(Bench &bench);                                                                           \
  };                                                                                                         \
  static Case &Name##Entry = cases.emplace_back(Case{#Name, Name<true>::run, Name<false>::run});             \
  template <bool Bad> void Name<Bad>::run(Bench &bench)
