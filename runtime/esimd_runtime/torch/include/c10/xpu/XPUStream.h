// Stands in for PyTorch's. There is one device and one queue, in which each command ends before the next.
#pragma once

#include <c10/core/Stream.h>
#include <sycl/sycl.hpp>

#include <c10/xpu/XPUFunctions.h>

namespace c10::xpu {
class XPUStream {
public:
  sycl::queue &queue() const { return detail::the_queue(); }
  operator sycl::queue &() const { return queue(); }
  operator sycl::queue *() const { return &queue(); }
  operator Stream() const { return unwrap(); }
  bool operator==(const XPUStream &) const { return true; }

  Stream unwrap() const { return Stream(Stream::DEFAULT, device()); }
  Device device() const { return Device(DeviceType::CPU); }
  DeviceType device_type() const { return DeviceType::CPU; }
  DeviceIndex device_index() const { return 0; }
  StreamId id() const { return 0; }
  int priority() const { return 0; }
  bool query() const { return true; }
  bool is_capturing() const { return false; }
  void synchronize() const { queue().wait_and_throw(); }
};

inline XPUStream getCurrentXPUStream(DeviceIndex = -1) { return {}; }
inline XPUStream getStreamFromPool(int = 0, DeviceIndex = -1) { return {}; }
inline void setCurrentXPUStream(XPUStream) {}
inline void syncStreamsOnDevice(DeviceIndex = -1) { XPUStream().synchronize(); }
} // namespace c10::xpu
