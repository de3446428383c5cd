// Ordinary and ESIMD kernels in one source, with the real headers.

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;
namespace experimental = sycl::ext::oneapi::experimental;
using sycl::access_mode;

struct Affine {
  float scale;
  int shift;
};

struct Ordinary {
  sycl::accessor<float, 2, access_mode::read> in;
  sycl::accessor<float, 2> out;
  Affine affine;
  int unused;
  const float *bias;

  void operator()(sycl::item<2> at) const { out[at] = in[at] * affine.scale + affine.shift + bias[at[1]]; }
};

struct Vector {
  sycl::accessor<float, 1, access_mode::read> in;
  sycl::accessor<float> out;
  Affine affine;
  int unused;
  const float *bias;

  void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL {
    unsigned bytes = item.get_global_id(0) * 16 * sizeof(float);
    esimd::simd<float, 16> values(in, bytes);
    values = values * affine.scale + affine.shift + esimd::simd<float, 16>(bias);
    values.copy_to(out, bytes);
  }
};

struct Count {
  int *total;

  void operator()(sycl::item<1>) const {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>{*total}++;
  }
};

// Each work-group reverses its part through local memory.
struct Reverse {
  sycl::accessor<int> data;
  sycl::local_accessor<int> staging;

  void operator()(sycl::nd_item<1> item) const {
    staging[item.get_local_id(0)] = data[item.get_global_id(0)];
    sycl::group_barrier(item.get_group());
    data[item.get_global_id(0)] = staging[staging.size() - 1 - item.get_local_id(0)];
  }
};

// Each pair of work-items swaps its vectors through local memory.
struct SwapVectors {
  sycl::accessor<int> data;
  sycl::local_accessor<int> staging;

  void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL {
    unsigned global = item.get_global_id(0) * 32, local = item.get_local_id(0) * 32;
    esimd::block_store<int, 8>(staging, local, esimd::block_load<int, 8>(data, global));
    esimd::barrier();
    esimd::block_store<int, 8>(data, global, esimd::block_load<int, 8>(staging, local ^ 32));
  }
};

// Every work-item adds to the same block.
struct Racy {
  int *total;

  void operator()(sycl::nd_item<1>) const SYCL_ESIMD_KERNEL {
    esimd::block_store<int, 8>(total, esimd::block_load<int, 8>(total) + 1);
  }
};

enum class Sign : short { plus = 1, minus = -1 };
constexpr sycl::specialization_id<int> constant{7};

struct Scalars {
  double *out;
  std::int8_t tiny;
  std::uint64_t huge;
  bool flag;
  Sign sign;
  sycl::half small;
  int triple[3];
  sycl::accessor<sycl::float4, 1, access_mode::read> quads;
  const sycl::ext::oneapi::bfloat16 *brain;
  sycl::accessor<int, 0> single;

  void operator()(sycl::kernel_handler handler) const {
    double all[] = {double(tiny), double(huge), double(flag), double(sign), small, double(triple[2]), quads[1].z(),
                    float(brain[1]), double(handler.get_specialization_constant<constant>())};
    for (int i = 0; i < 9; ++i)
      out[i] = all[i];
    single = single + 1;
  }
};

SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::nd_range_kernel<1>))
void count_up(int *out, int start) SYCL_ESIMD_KERNEL { esimd::simd<int, 8>(start, 1).copy_to(out); }

SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::nd_range_kernel<1>))
void not_so_const(const int *in, const int *out) SYCL_ESIMD_KERNEL {
  (esimd::simd<int, 8>(in) + 1).copy_to(const_cast<int *>(out));
}

namespace first {
class Twin;
}
namespace second {
class Twin;
}
class Printer;

void submit(sycl::handler &commands, Ordinary ordinary, Vector vector, Reverse reverse, SwapVectors swap, Racy racy,
            Scalars scalars, sycl::stream stream, int *pointer) {
  sycl::nd_range<1> groups{1, 1};
  commands.parallel_for(sycl::range<2>{1, 1}, ordinary);
  commands.parallel_for(groups, vector);
  commands.parallel_for(groups, reverse);
  commands.parallel_for(groups, swap);
  commands.parallel_for(groups, racy);
  commands.parallel_for(sycl::range<1>{1}, Count{pointer});
  commands.single_task(scalars);
  commands.single_task<first::Twin>([=] { *pointer = 1; });
  commands.single_task<second::Twin>([=] { *pointer = 2; });
  commands.single_task<class Casting>([view = static_cast<const int *>(pointer)] { *const_cast<int *>(view) = 3; });
  commands.single_task<Printer>([=] { stream << 'x'; });
}
