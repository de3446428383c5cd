// Tells the checks of each tensor whose address is taken, however the extension came by it. The build puts
// these calls into its copy of PyTorch's TensorBase.h, and memory/tensors.c is the other side.
#pragma once

#include <c10/core/ScalarType.h>
#include <c10/core/TensorImpl.h>

#include <string>

namespace esimd_torch {
struct StorageKind {
  bool (*locate)(c10::StorageImpl *, uint64_t *start, uint64_t *size);
  void (*retain)(c10::StorageImpl *), (*release)(c10::StorageImpl *);
};

extern "C" __attribute__((weak, visibility("default"))) void
esimd_note_storage(c10::StorageImpl *, const StorageKind *, const char *description);

// The references are weak, so the memory is freed when it would be without us.
inline constexpr StorageKind storage_kind{
    [](c10::StorageImpl *storage, uint64_t *start, uint64_t *size) {
      if (!c10::raw::weak_intrusive_ptr::use_count(storage)) return false;
      *start = reinterpret_cast<uintptr_t>(storage->_mutable_data_ptr_no_checks().get());
      *size = storage->nbytes();
      return true;
    },
    [](c10::StorageImpl *storage) { c10::raw::weak_intrusive_ptr::incref(storage); },
    [](c10::StorageImpl *storage) { c10::raw::weak_intrusive_ptr::decref(storage); }};

inline void watch(const c10::TensorImpl *tensor) {
  c10::StorageImpl *storage = tensor->unsafe_storage().unsafeGetStorageImpl();
  if (!esimd_note_storage || !storage || storage->device_type() == c10::DeviceType::Meta ||
      !storage->_mutable_data_ptr_no_checks() || tensor->has_symbolic_sizes_strides())
    return;
  std::string sizes;
  for (int64_t size : tensor->sizes_default()) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  std::string type(c10::getDtypeNames(tensor->dtype().toScalarType()).first);
  esimd_note_storage(storage, &storage_kind, ("shape [" + sizes + "] and type " + type).c_str());
}

// PyTorch's typed accessors are compiled into its library, so we need our own, with the same check.
template <class Element> void require_type(c10::ScalarType found) {
  using Plain = std::remove_cv_t<Element>;
  if constexpr (requires { c10::CppTypeToScalarType<Plain>::value; }) {
    constexpr c10::ScalarType wanted = c10::CppTypeToScalarType<Plain>::value;
    TORCH_CHECK(found == wanted || (c10::isQIntType(found) && c10::toUnderlying(found) == wanted),
                "expected scalar type ", wanted, " but found ", found);
  } else {
    TORCH_CHECK(false, "PyTorch has no data_ptr<T>() for this T: cast the result of data_ptr()");
  }
}
} // namespace esimd_torch
