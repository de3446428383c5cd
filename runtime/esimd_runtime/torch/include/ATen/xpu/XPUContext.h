// Stands in for PyTorch's.
#pragma once

#include <c10/xpu/XPUStream.h>

namespace at::xpu {
inline bool is_available() { return true; }
inline sycl::queue &getCurrentSYCLQueue() { return getCurrentXPUStream().queue(); }
} // namespace at::xpu
