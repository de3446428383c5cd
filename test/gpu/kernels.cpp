// For launching.py.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>
namespace es = sycl::ext::intel::esimd;
namespace ox = sycl::ext::oneapi::experimental;

struct Scale {
  sycl::accessor<float> in;
  float *out;
  void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL {
    unsigned first = item.get_global_id(0) * 16;
    es::barrier();
    (es::simd<float, 16>(in, first * 4) * 2).copy_to(out + first);
  }
};

struct Roomy {
  sycl::accessor<float> in;
  float *out;
  void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL { Scale{in, out}(item); }
  auto get(ox::properties_tag) const { return ox::properties{sycl::ext::intel::experimental::grf_size<256>}; }
};

struct Ordinary {
  sycl::accessor<float> in;
  float *out;
  void operator()(sycl::nd_item<1> item) const { out[item.get_global_id(0)] = in[0]; }
};

void submit(sycl::handler &handler, sycl::nd_range<1> range, sycl::accessor<float> in, float *out) {
  handler.parallel_for(range, Scale{in, out});
  handler.parallel_for(range, Roomy{in, out});
  handler.parallel_for(range, Ordinary{in, out});
}
