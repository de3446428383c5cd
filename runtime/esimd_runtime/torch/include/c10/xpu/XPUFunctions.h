// Stands in for PyTorch's.
#pragma once

#include <c10/core/Device.h>
#include <sycl/sycl.hpp>

namespace c10::xpu {
namespace detail {
// Never destroyed, as SYCL may shut down first.
inline sycl::queue &the_queue() {
  static auto *queue = new sycl::queue(sycl::gpu_selector_v, sycl::property::queue::in_order{});
  return *queue;
}
} // namespace detail

inline DeviceIndex device_count() { return 1; }
inline DeviceIndex current_device() { return 0; }
inline void set_device(DeviceIndex) {}

inline sycl::device &get_raw_device(DeviceIndex) {
  static auto *device = new sycl::device(detail::the_queue().get_device());
  return *device;
}

inline sycl::context &get_device_context() {
  static auto *context = new sycl::context(detail::the_queue().get_context());
  return *context;
}
} // namespace c10::xpu

namespace at::xpu {
using namespace c10::xpu;
}
