// Comes before each source of an extension. In a call that was given no XPU tensor, the CPU passes for the
// XPU.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/xpu/XPUStream.h>

#ifndef __SYCL_DEVICE_ONLY__
namespace c10 {
constexpr bool operator==(DeviceType found, DeviceType wanted) {
  bool may_pass = int(found) == int(kCPU) && int(wanted) == int(kXPU) && !std::is_constant_evaluated();
  return int(found) == int(wanted) || (may_pass && esimd_cpu_passes_for_xpu());
}
constexpr bool operator!=(DeviceType found, DeviceType wanted) { return !(found == wanted); }
} // namespace c10
#endif
