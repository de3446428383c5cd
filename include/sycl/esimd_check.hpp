// Lets a pool allocator tell `esimd-run --check` of its slices. Anywhere else these calls do nothing.
#pragma once

#include <cstddef>
#if defined(__linux__) && !defined(__SYCL_DEVICE_ONLY__)
#include <dlfcn.h>
#endif

namespace esimd_check {
namespace detail {
template <class Function> Function *find([[maybe_unused]] const char *name) {
#if defined(__linux__) && !defined(__SYCL_DEVICE_ONLY__)
  return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
#else
  return nullptr;
#endif
}
} // namespace detail

// A kernel that is given a pointer into these bytes must stay inside them. This replaces any region that it
// overlaps. The name is copied, and appears in findings.
inline void declare_region(const void *pointer, std::size_t bytes, const char *name = "") {
  static auto declare = detail::find<void(const void *, std::size_t, const char *)>("esimd_check_declare_region");
  if (declare) declare(pointer, bytes, name);
}

// The region's bytes are again a part of their whole allocation.
inline void release_region(const void *pointer) {
  static auto release = detail::find<void(const void *)>("esimd_check_release_region");
  if (release) release(pointer);
}
} // namespace esimd_check
