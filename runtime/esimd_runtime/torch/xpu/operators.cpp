// PyTorch's own operators on XPU tensors. Each runs its CPU kernel, on CPU tensors that share their memory.
#include <ATen/EmptyTensor.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/xpu/XPUGeneratorImpl.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

#include "xpu.hpp"

namespace {
using at::Tensor, c10::DispatchKey, c10::IValue, c10::Storage;

void take_shape(const Tensor &target, const Tensor &model) {
  target.unsafeGetTensorImpl()->set_sizes_and_strides(model.sizes(), model.strides(), model.storage_offset());
}

Tensor like(const Tensor &model, Storage storage, DispatchKey key) {
  Tensor made =
      at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), model.dtype());
  take_shape(made, model), made._set_conj(model.is_conj()), made._set_neg(model.is_neg());
  return made;
}

void note_written(const char *start, const Tensor &tensor, int64_t dimension) {
  int64_t step = tensor.stride(dimension) * tensor.element_size(), count = tensor.size(dimension);
  bool is_last = dimension + 1 == tensor.dim();
  if (is_last && step == tensor.element_size()) return esimd_note_written(start, count * step);
  for (; count--; start += step)
    is_last ? esimd_note_written(start, tensor.element_size()) : note_written(start, tensor, dimension + 1);
}

void note_written(const Tensor &tensor) {
  const char *start = static_cast<const char *>(tensor.const_data_ptr());
  tensor.is_non_overlapping_and_dense() ? esimd_note_written(start, tensor.nbytes())
                                        : note_written(start, tensor, 0);
}

template <class Change> IValue with_leaves(const IValue &value, Change change) {
  if (!value.isList()) return change(value);
  c10::impl::GenericList changed(value.toList().elementType());
  for (const IValue &item : value.toListRef()) changed.push_back(change(item));
  return changed;
}

// Of one call. The first of each pair is the caller's, and the second the CPU's.
struct Twins {
  std::vector<std::pair<Storage, Storage>> storages;
  std::vector<std::pair<Tensor, Tensor>> tensors;
  std::optional<at::Generator> generator;
  bool has_cpu_tensor = false, gives_xpu_tensors = true;

  Storage on_cpu(const Storage &own) {
    for (auto &[first, second] : storages)
      if (first.is_alias_of(own)) return second;
    c10::DataPtr data(
        own.mutable_data(), new Storage(own), [](void *kept) { delete static_cast<Storage *>(kept); },
        c10::kCPU);
    Storage twin(Storage::use_byte_size_t(), own.nbytes(), std::move(data), c10::GetCPUAllocator(),
                 own.resizable());
    return storages.emplace_back(own, twin).second;
  }

  Storage on_xpu(const Storage &twin) {
    for (auto &[first, second] : storages)
      if (second.is_alias_of(twin)) return first;
    Storage own(Storage::use_byte_size_t(), twin.nbytes(), c10::GetAllocator(c10::kXPU), true);
    own.allocator()->copy_data(own.mutable_data(), twin.data(), twin.nbytes());
    return storages.emplace_back(own, twin).first;
  }

  Tensor twin_of(const Tensor &own) {
    for (auto &[first, second] : tensors)
      if (first.is_same(own)) return second;
    has_cpu_tensor |= own.is_cpu() && own.dim();
    return tensors.emplace_back(own, own.is_xpu() ? like(own, on_cpu(own.storage()), DispatchKey::CPU) : own)
        .second;
  }

  IValue on_cpu(const IValue &value) {
    if (value.isTensor() && value.toTensor().defined()) return twin_of(value.toTensor());
    if (value.isStorage() && value.toStorage().device_type() == c10::kXPU) return on_cpu(value.toStorage());
    if (value.isGenerator()) return generator = value.toGenerator(), IValue();
    if (!value.isDevice()) return value;
    if (!(gives_xpu_tensors = value.toDevice().is_xpu())) return value;
    c10::xpu::set_device(value.toDevice().index());
    return c10::Device(c10::kCPU);
  }

  IValue on_xpu(const IValue &value) {
    if (!value.isTensor() || !value.toTensor().defined()) return value;
    const Tensor &twin = value.toTensor();
    for (auto &[first, second] : tensors)
      if (second.is_same(twin)) return first;
    if (!gives_xpu_tensors) return value;
    TORCH_CHECK_NOT_IMPLEMENTED(twin.layout() == c10::kStrided && !twin.is_quantized(),
                                "the CPU that stands in for the XPU has only dense tensors");
    return like(twin, on_xpu(twin.storage()), DispatchKey::XPU);
  }

  void follow_resizes() {
    for (auto &[own, twin] : storages) {
      if (own.data() == twin.data()) continue;
      c10::DataPtr data = own.allocator()->allocate(twin.nbytes());
      std::memcpy(data.get(), twin.data(), twin.nbytes());
      esimd_note_written(data.get(), std::min(own.nbytes(), twin.nbytes()));
      own.set_data_ptr_noswap(std::move(data)), own.set_nbytes(twin.nbytes());
    }
  }

  void follow_change(const Tensor &own, bool writes) {
    Tensor twin = twin_of(own);
    if (Storage storage = on_xpu(twin.storage()); !storage.is_alias_of(own.storage()))
      own.unsafeGetTensorImpl()->set_storage_keep_dtype(storage);
    if (own.sizes() != twin.sizes() || own.strides() != twin.strides() ||
        own.storage_offset() != twin.storage_offset())
      take_shape(own, twin);
    if (writes) note_written(own);
  }
};

// Others, such as `index` and `copy_`, take some of their tensors from the CPU.
bool needs_one_device(const c10::OperatorHandle &op) {
  static const std::set<std::string> names = {"aten::mm", "aten::bmm", "aten::addmm", "aten::cat",
                                              "aten::convolution"};
  return esimd_torch::given != esimd_torch::Given::CPU_TENSORS &&
         (op.hasTag(at::Tag::pointwise) || names.contains(op.schema().name()));
}

void run_on_cpu(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  const c10::FunctionSchema &schema = op.schema();
  size_t first = stack->size() - schema.arguments().size();
  auto is_traced = [](const IValue &value) { // a fake tensor has the XPU's key, and no memory
    return value.isTensor() && value.toTensor().key_set().has_backend(c10::BackendComponent::XPUBit) &&
           !(value.toTensor().is_xpu() && value.toTensor().has_storage() &&
             value.toTensor().storage().device_type() == c10::kXPU);
  };
  if (std::any_of(stack->begin() + first, stack->end(), is_traced))
    return op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::Meta), stack);
  Twins twins;
  std::vector<Tensor> changed;
  for (size_t i = 0; i < schema.arguments().size(); ++i) {
    const c10::AliasInfo *alias = schema.arguments()[i].alias_info();
    (*stack)[first + i] = with_leaves((*stack)[first + i], [&](const IValue &value) {
      if (alias && alias->isWrite() && value.isTensor() && value.toTensor().is_xpu())
        changed.push_back(value.toTensor());
      return twins.on_cpu(value);
    });
  }
  TORCH_CHECK(
      !twins.has_cpu_tensor || !needs_one_device(op) || schema.name() == "aten::copy_",
      "Expected all tensors to be on the same device, but found at least two devices, xpu:0 and cpu!");
  {
    std::optional<esimd_torch::BorrowedRandomness> randomness;
    if (twins.generator || op.hasTag(at::Tag::nondeterministic_seeded))
      randomness.emplace(twins.generator.value_or(at::xpu::detail::getDefaultXPUGenerator()));
    at::AutoDispatchBelowADInplaceOrView below;
    c10::impl::ExcludeDispatchKeyGuard uncast(c10::autocast_dispatch_keyset);
    op.callBoxed(stack);
  }
  twins.follow_resizes();
  for (const Tensor &tensor : changed) twins.follow_change(tensor, !op.hasTag(at::Tag::inplace_view));
  for (size_t i = first; i < stack->size(); ++i)
    (*stack)[i] = with_leaves((*stack)[i], [&](const IValue &value) { return twins.on_xpu(value); });
}

// For an operator that chooses among others by its device, and knows no XPU. Autograd follows the copies.
void run_on_copies(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  size_t first = stack->size() - op.schema().arguments().size();
  auto move_to = [&](c10::Device place) {
    for (size_t i = first; i < stack->size(); ++i)
      (*stack)[i] = with_leaves((*stack)[i], [&](const IValue &value) {
        return value.isTensor() && value.toTensor().defined() ? value.toTensor().to(place) : value;
      });
  };
  move_to(c10::kCPU), op.callBoxed(stack), move_to(esimd_torch::the_xpu);
}

using Type = std::optional<c10::ScalarType>;
using Layout = std::optional<c10::Layout>;
using Place = std::optional<c10::Device>;

Tensor empty(c10::IntArrayRef size, Type type, Layout, Place place, std::optional<bool>,
             std::optional<c10::MemoryFormat> format) {
  c10::xpu::set_device(place ? place->index() : 0);
  return at::detail::empty_generic(size, c10::GetAllocator(c10::kXPU), c10::DispatchKeySet(DispatchKey::XPU),
                                   c10::dtype_or_default(type), format);
}

Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, Type type, Layout, Place,
                     std::optional<bool>) {
  return at::detail::empty_strided_generic(size, stride, c10::GetAllocator(c10::kXPU),
                                           c10::DispatchKeySet(DispatchKey::XPU),
                                           c10::dtype_or_default(type));
}
} // namespace

// A fallback alone would lose against the kernels that serve every back end, and many of those know no XPU.
void esimd_torch::register_operators() {
  auto kernel = [] { return torch::CppFunction::makeFromBoxedFunction<run_on_cpu>(); };
  auto &others = *new torch::Library(torch::Library::IMPL, "_", DispatchKey::XPU, __FILE__, __LINE__);
  auto &aten = *new torch::Library(torch::Library::IMPL, "aten", DispatchKey::XPU, __FILE__, __LINE__);
  others.fallback(kernel());
  aten.impl("empty.memory_format", TORCH_FN(empty)), aten.impl("empty_strided", TORCH_FN(empty_strided));
  aten.impl("record_stream", [](Tensor &, c10::Stream) {});
  auto &autograd =
      *new torch::Library(torch::Library::IMPL, "aten", DispatchKey::AutogradXPU, __FILE__, __LINE__);
  for (torch::Library *library : {&aten, &autograd})
    library->impl("scaled_dot_product_attention", torch::CppFunction::makeFromBoxedFunction<run_on_copies>());
  for (const c10::OperatorName &name : c10::Dispatcher::singleton().getAllOpNames()) {
    auto op = c10::Dispatcher::singleton().findSchema(name);
    if (!op || !name.name.starts_with("aten::") || name.name.starts_with("aten::empty") ||
        name.name.starts_with("aten::new_empty"))
      continue;
    bool serves_all = op->hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd) ||
                      op->hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutogradNonFunctional);
    if (serves_all && !op->hasKernelForDispatchKey(DispatchKey::XPU))
      aten.impl(c10::toString(name).c_str(), kernel());
  }
}
