// The ways in which a tensor reaches a kernel, and in which Python reaches the code that launches it.
#include <ATen/ops/zeros.h>
#include <c10/xpu/XPUStream.h>
#include <pybind11/functional.h>
#include <sycl/ext/intel/esimd.hpp>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/utils/pybind.h>
#include <torch/custom_class.h>

#include <thread>

using namespace sycl::ext::intel::esimd;
namespace py = pybind11;
using at::Tensor;

static sycl::queue &queue() { return c10::xpu::getCurrentXPUStream().queue(); }

static void fill_at(uintptr_t address) {
  float *data = reinterpret_cast<float *>(address);
  queue().single_task([=]() SYCL_ESIMD_KERNEL { simd<float, 16>(1).copy_to(data); });
}

static void fill(Tensor tensor) { fill_at(reinterpret_cast<uintptr_t>(tensor.data_ptr<float>())); }

// One lane for each distance, in bytes, from the start of `base`.
static Tensor pick(Tensor base, Tensor distances) {
  Tensor picked = at::zeros({8});
  auto *from = static_cast<const float *>(base.const_data_ptr());
  auto *far = reinterpret_cast<const uint64_t *>(distances.const_data_ptr<int64_t>());
  float *to = picked.mutable_data_ptr<float>();
  queue().single_task([=]() SYCL_ESIMD_KERNEL { gather<float, 8>(from, simd<uint64_t, 8>(far)).copy_to(to); });
  return picked;
}

static void by_index(Tensor table, Tensor indices, std::string how) {
  int *data = table.data_ptr<int>(), mode = how == "write" ? 0 : how == "read" ? 1 : 2;
  auto *where = static_cast<uint32_t *>(indices.data_ptr());
  queue().single_task([=]() SYCL_ESIMD_KERNEL {
    simd<uint32_t, 8> index(where);
    if (mode == 0) scatter<int, 8>(data, index * 4, simd<int, 8>(1));
    if (mode == 1) gather<int, 8>(data, index * 4).copy_to(data);
    if (mode == 2) atomic_update<atomic_op::inc, uint32_t, 8>(reinterpret_cast<uint32_t *>(data), index);
  });
}

struct Holder : torch::CustomClassHolder {
  Holder() = default;
  explicit Holder(Tensor tensor) { fill(tensor); }
  virtual int number() { return 1; }
  Tensor own = at::zeros({12});
  struct Inner {};
};

struct Overridable : Holder {
  using Holder::Holder;
  int number() override { PYBIND11_OVERRIDE(int, Holder, number); }
};

struct FillsBackward : torch::autograd::Function<FillsBackward> {
  static Tensor forward(torch::autograd::AutogradContext *, Tensor in) { return in.clone(); }
  static torch::autograd::tensor_list backward(torch::autograd::AutogradContext *, torch::autograd::tensor_list given) {
    Tensor gradient = at::zeros(given[0].sizes());
    fill(gradient);
    return {gradient};
  }
};

struct Scripted : torch::CustomClassHolder {};

TORCH_LIBRARY(ways, library) {
  library.def("fill(Tensor(a!) x) -> ()");
  library.class_<Scripted>("Scripted").def(torch::init<>()).def("fill", [](c10::intrusive_ptr<Scripted>, Tensor x) { fill(x); });
}

TORCH_LIBRARY_IMPL(ways, XPU, library) { library.impl("fill", fill); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("fill", fill).def("fill_at", fill_at).def("pick", pick).def("by_index", by_index);
  module.def("fill_member", [](py::object owner) { fill(owner.attr("tensor").cast<Tensor>()); });
  module.def("fill_storage", [](py::function make) { Tensor made = make().cast<Tensor>(); fill_at(uintptr_t(made.storage().data())); });
  module.def("fill_in_thread", [](Tensor tensor) { std::thread(fill, tensor).join(); });
  module.def("fill_after_host_task", [](Tensor tensor) {
    queue().submit([](sycl::handler &commands) { commands.host_task([] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }); });
    fill(tensor);
  });
  module.def("filler", [] { return py::cpp_function(fill); });
  module.def("fills_backward", [](Tensor in) { return FillsBackward::apply(in); });
  module.def("number_of", [](Holder &holder) { return holder.number(); });
  py::class_<Holder, Overridable> holder(module.def_submodule("inner"), "Holder");
  holder.def(py::init<>()).def(py::init<Tensor>()).def("number", &Holder::number).def_static("static_fill", fill);
  holder.def("fill", [](Holder &, Tensor tensor) { fill(tensor); }).def("__iadd__", [](Holder &, Tensor tensor) { fill(tensor); });
  holder.def_property("filled", [](Holder &self) { fill(self.own); }, [](Holder &, Tensor tensor) { fill(tensor); });
  holder.def_property_readonly_static("shared", [](py::object) { fill(at::zeros({12})); });
  py::class_<Holder::Inner>(holder, "Inner").def_static("fill", fill);
}
