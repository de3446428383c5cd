// Each storage is an allocation of device USM, and none is kept for reuse. So the checks know its bounds and
// its life.
#include <ATen/xpu/XPUContext.h>

#include "xpu.hpp"

namespace {
using namespace c10::CachingDeviceAllocator;

struct Allocator final : c10::xpu::XPUCachingAllocator::XPUAllocator {
  std::mutex lock;
  std::unordered_map<void *, size_t> sizes;
  c10::CachingAllocator::Stat bytes, blocks;

  void *raw_alloc(size_t size) override {
    if (!size) return nullptr;
    constexpr size_t alignment = 512; // as in PyTorch's own
    void *memory = sycl::aligned_alloc_device(alignment, size, esimd_torch::the_queue());
    TORCH_CHECK_WITH(OutOfMemoryError, memory, "XPU out of memory. Tried to allocate ", size, " bytes.");
    esimd_open_to_host(memory);
    std::lock_guard held(lock);
    return bytes.increase(sizes[memory] = size), blocks.increase(1), memory;
  }

  void raw_delete(void *memory) override {
    if (!memory) return;
    sycl::free(memory, esimd_torch::the_queue());
    std::lock_guard held(lock);
    bytes.decrease(sizes.extract(memory).mapped()), blocks.decrease(1);
  }

  c10::DataPtr allocate(size_t size) override {
    void *memory = raw_alloc(size);
    return {memory, memory, raw_deleter(), esimd_torch::the_xpu};
  }

  void copy_data(void *target, const void *source, size_t size) const override {
    std::memcpy(target, source, size), esimd_note_written(target, size);
  }

  DeviceStats getDeviceStats(c10::DeviceIndex) override {
    DeviceStats found;
    std::lock_guard held(lock);
    found.allocated_bytes[0] = found.reserved_bytes[0] = found.active_bytes[0] = found.requested_bytes[0] =
        bytes;
    return found.allocation[0] = found.active[0] = blocks, found;
  }

  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex index) override {
    size_t total = at::xpu::getDeviceProperties(index)->global_mem_size;
    return {total - std::min<size_t>(total, bytes.current), total};
  }

  c10::DeleterFnPtr raw_deleter() const override { return c10::xpu::XPUCachingAllocator::raw_delete; }
  void resetPeakStats(c10::DeviceIndex) override { bytes.reset_peak(), blocks.reset_peak(); }
  void resetAccumulatedStats(c10::DeviceIndex) override {
    bytes.reset_accumulated(), blocks.reset_accumulated();
  }
  bool initialized() override { return true; }
  void init(c10::DeviceIndex) override {}
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const c10::DataPtr &, c10::Stream) override {}
};
} // namespace

std::atomic<c10::xpu::XPUCachingAllocator::XPUAllocator *> c10::xpu::XPUCachingAllocator::allocator =
    new ::Allocator;
