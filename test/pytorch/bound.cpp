// Bound with pybind11, with the other spellings that sources for an XPU use.
#include <ATen/xpu/XPUContext.h>
#include <sycl/ext/intel/esimd.hpp>
#include <torch/extension.h>

using namespace sycl::ext::intel::esimd;

static sycl::queue &queue_of(const torch::Tensor &tensor) {
  TORCH_CHECK(tensor.device().type() == c10::DeviceType::XPU && tensor.device().is_xpu());
  return at::xpu::getCurrentXPUStream();
}

// A fill, an ordinary kernel and an ESIMD one, of which the last reads `count` elements.
torch::Tensor steps(torch::Tensor in, int count) {
  auto out = torch::empty({16}, torch::TensorOptions().dtype(torch::kInt).device(torch::kXPU));
  int *from = in.data_ptr<int>(), *to = out.data_ptr<int>();
  sycl::queue &queue = queue_of(in);
  queue.memset(to, 0, 64);
  queue.parallel_for(16, [=](sycl::id<1> id) { to[id] += id; });
  queue.single_task([=]() SYCL_ESIMD_KERNEL {
    simd<unsigned, 16> lane(0, 1);
    block_store(to, block_load<int, 16>(to) + gather<int, 16>(from, lane * 4, lane < count, simd<int, 16>(0)));
  });
  return out;
}

void misbehave(torch::Tensor flag, int how) {
  int *data = flag.data_ptr<int>();
  queue_of(flag).single_task([=]() SYCL_ESIMD_KERNEL {
    if (how == 0) block_store(static_cast<int *>(nullptr) + data[0], simd<int, 16>(1));
    while (how == 1 && *static_cast<volatile int *>(data) == 0) data[1]++;
  });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("steps", steps);
  module.def_submodule("bad").def("misbehave", misbehave);
}
