// SYCL makes two kernels of each parallel_for, and launches the second if it rounds the range up.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

template <class T> class Named;

template <class In, class Out> struct Functor {
  In in;
  Out out;
  void operator()(sycl::item<2> item) const SYCL_ESIMD_KERNEL {
    scalar_store<int>(out, 4 * item[0], scalar_load<int>(in, 4 * item[0]) + 3000);
  }
};

int main(int, char **arguments) {
  sycl::queue queue;
  size_t count = std::atoi(arguments[1]);
  std::vector<int> first(count + 4), second(count + 4);
  std::iota(first.begin(), first.end(), 0);
  {
    sycl::buffer a{first}, b{second};
    // In ESIMD an accessor starts at the start of its buffer, whatever its offset.
    queue.submit([&](sycl::handler &h) {
      sycl::accessor unused{b, h}, data{a, h, sycl::range(count), sycl::id(4)};
      h.parallel_for<Named<std::vector<int>>>(count, [unused, data](sycl::id<1> id) SYCL_ESIMD_KERNEL {
        scalar_store<int>(data, 4 * id[0], scalar_load<int>(data, 4 * id[0]) + 1000);
      });
    });
    queue.submit([&](sycl::handler &h) {
      sycl::accessor<int> both[] = {{a, h}, {b, h}};
      h.parallel_for(count, [=](auto item) SYCL_ESIMD_KERNEL {
        unsigned id = item[0];
        scalar_store<int>(both[id >> 30], 4 * id, scalar_load<int>(both[0], 4 * id) + 2000);
      });
    });
    queue.submit([&](sycl::handler &h) {
      sycl::accessor in{a, h, sycl::read_only};
      sycl::accessor out{b, h};
      h.parallel_for(sycl::range(count, 1), Functor<decltype(in), decltype(out)>{in, out});
    });
  }
  for (size_t i = 0; i < count; ++i)
    if (second[i] - int(i) != second[0]) return 1;
  std::printf("%d\n", second[0]);
  return second[count];
}
