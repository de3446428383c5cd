// The device and its streams. All share one queue, in which each command has ended when it is submitted.
#include <ATen/detail/XPUHooksInterface.h>
#include <ATen/xpu/XPUContext.h>
#include <ATen/xpu/XPUGeneratorImpl.h>
#include <c10/core/CPUAllocator.h>

#include "../include/tensor_watch.hpp"
#include "xpu.hpp"

using esimd_torch::the_queue, esimd_torch::the_xpu;

static sycl::queue *queue; // never destroyed, as SYCL may shut down first
static thread_local c10::StreamId current_stream;

sycl::queue &esimd_torch::the_queue() {
  TORCH_CHECK(queue, "the XPU has not been started: call torch.xpu.init() first");
  return *queue;
}

static c10::DeviceIndex checked(c10::DeviceIndex index) {
  if (index >= 0) c10::xpu::check_device_index(index);
  return 0;
}

namespace c10::xpu {
DeviceIndex device_count() { return 1; }
DeviceIndex device_count_ensure_non_zero() { return 1; }
DeviceIndex current_device() { return 0; }
void set_device(DeviceIndex index) { checked(index); }
DeviceIndex exchange_device(DeviceIndex index) { return checked(index); }
DeviceIndex maybe_exchange_device(DeviceIndex index) { return checked(index); }
DeviceIndex get_device_idx_from_pointer(void *) { return 0; }

sycl::device &get_raw_device(DeviceIndex index) {
  static auto *device = new sycl::device(the_queue().get_device());
  return device[checked(index)];
}

sycl::context &get_device_context() {
  static auto *context = new sycl::context(the_queue().get_context());
  return *context;
}

void get_device_properties(DeviceProp *found, DeviceIndex index) {
  const sycl::device &device = get_raw_device(index);
#define STANDARD(name) found->name = device.get_info<sycl::info::device::name>();
#define INTEL(name, needed, usual)                                                                           \
  found->name = device.has(sycl::aspect::ext_intel_##needed)                                                 \
                    ? device.get_info<sycl::ext::intel::info::device::name>()                                \
                    : usual;
#define ASPECT(name) found->has_##name = device.has(sycl::aspect::name);
#define EXTENSION(name) found->has_##name = device.has_extension("cl_intel_" #name);
  AT_FORALL_XPU_DEVICE_PROPERTIES(STANDARD)
  AT_FORALL_XPU_EXT_DEVICE_PROPERTIES(INTEL)
  AT_FORALL_XPU_DEVICE_ASPECT(ASPECT)
  AT_FORALL_XPU_EXP_CL_ASPECT(EXTENSION)
  found->platform_name = device.get_platform().get_info<sycl::info::platform::name>();
  found->architecture = device.get_info<sycl::ext::oneapi::experimental::info::device::architecture>();
}

static XPUStream numbered(StreamId id) { return XPUStream(Stream(Stream::UNSAFE, the_xpu, id)); }

sycl::queue &XPUStream::queue() const { return the_queue(); }
int XPUStream::priority() const { return 0; }
XPUStream getCurrentXPUStream(DeviceIndex index) { return checked(index), numbered(current_stream); }
void setCurrentXPUStream(XPUStream stream) { current_stream = stream.id(); }
XPUStream getStreamFromPool(bool, DeviceIndex index) { return getStreamFromPool(0, index); }
void syncStreamsOnDevice(DeviceIndex) { the_queue().wait_and_throw(); }
std::ostream &operator<<(std::ostream &text, const XPUStream &stream) { return text << stream.unwrap(); }

XPUStream getStreamFromPool(int, DeviceIndex index) {
  static std::atomic<StreamId> last;
  return checked(index), numbered(++last);
}
} // namespace c10::xpu

namespace at::xpu {
DeviceProp *getCurrentDeviceProperties() { return getDeviceProperties(0); }
int32_t getGlobalIdxFromDevice(DeviceIndex index) { return checked(index); }
bool canDeviceAccessPeer(DeviceIndex index, DeviceIndex peer) { return checked(index), checked(peer), false; }

DeviceProp *getDeviceProperties(DeviceIndex index) {
  static DeviceProp properties = [](DeviceProp found) { return get_device_properties(&found, 0), found; }({});
  return &properties + checked(index);
}
} // namespace at::xpu

namespace {
using c10::Device, c10::DeviceIndex, c10::Stream;
using Clock = std::chrono::steady_clock; // an event is the time at which it was recorded

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kXPU; }
  DeviceIndex deviceCount() const noexcept override { return 1; }
  Device getDevice() const override { return the_xpu; }
  Device exchangeDevice(Device device) const override { return checked(device.index()), the_xpu; }
  void setDevice(Device device) const override { checked(device.index()); }
  void uncheckedSetDevice(Device) const noexcept override {}

  Stream getStream(Device device) const override { return c10::xpu::getCurrentXPUStream(device.index()); }
  Stream getDefaultStream(Device) const override { return c10::xpu::numbered(0); }
  Stream getNewStream(Device device, int) const override {
    return c10::xpu::getStreamFromPool(0, device.index());
  }
  Stream getStreamFromGlobalPool(Device device, bool) const override { return getNewStream(device, 0); }
  Stream exchangeStream(Stream stream) const override {
    return c10::xpu::numbered(std::exchange(current_stream, stream.id()));
  }
  void *getStreamNativeHandle(Stream) const override { return &the_queue(); }
  bool queryStream(const Stream &) const override { return true; }
  void synchronizeStream(const Stream &) const override { synchronizeDevice(0); }
  void synchronizeDevice(DeviceIndex) const override { queue ? queue->wait_and_throw() : void(); }

  void record(void **event, const Stream &, DeviceIndex, c10::EventFlag) const override {
    destroyEvent(*event, 0), *event = new Clock::time_point(Clock::now());
  }
  void destroyEvent(void *event, DeviceIndex) const noexcept override {
    delete static_cast<Clock::time_point *>(event);
  }
  void block(void *, const Stream &) const override {}
  bool queryEvent(void *) const override { return true; }
  void synchronizeEvent(void *) const override {}
  double elapsedTime(void *start, void *end, DeviceIndex) const override {
    auto time = [](void *event) { return *static_cast<Clock::time_point *>(event); };
    return std::chrono::duration<double, std::milli>(time(end) - time(start)).count();
  }
};

struct Hooks final : at::XPUHooksInterface {
  void init() const override {}
  bool hasXPU() const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  std::string showConfig() const override { return "  - XPU: the CPU, standing in\n"; }
  DeviceIndex deviceCount() const override { return 1; }
  DeviceIndex getNumGPUs() const override { return 1; }
  DeviceIndex current_device() const override { return 0; }
  DeviceIndex getCurrentDevice() const override { return 0; }
  int32_t getGlobalIdxFromDevice(const Device &) const override { return 0; }
  Device getDeviceFromPtr(void *) const override { return the_xpu; }
  void deviceSynchronize(DeviceIndex) const override { Guard().synchronizeDevice(0); }
  at::Allocator *getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
  const at::Generator &getDefaultGenerator(DeviceIndex) const override {
    return at::xpu::detail::getDefaultXPUGenerator();
  }
  at::Generator getNewGenerator(DeviceIndex) const override { return at::xpu::detail::createXPUGenerator(); }
};
} // namespace

// PyTorch asked its registry for the hooks when it was imported, and keeps what it got. So ours take their
// place.
ESIMD_ENTRY void esimd_register_xpu() {
  static_assert(sizeof(Hooks) == sizeof(at::XPUHooksInterface));
  new (const_cast<at::XPUHooksInterface *>(&at::detail::getXPUHooks())) Hooks;
  c10::impl::registerDeviceGuard(c10::kXPU, new Guard);
  c10::SetAllocator(c10::kXPU, c10::xpu::XPUCachingAllocator::get());
  esimd_torch::register_operators();
}

// Gives why it cannot, or null.
ESIMD_ENTRY const char *esimd_start_queue() try {
  using namespace sycl::property::queue;
  if (!queue) queue = new sycl::queue(sycl::gpu_selector_v, {in_order(), enable_profiling()});
  return nullptr;
} catch (const std::exception &error) {
  return strdup(error.what());
}

ESIMD_ENTRY void esimd_finish_queue() {
  if (queue && queue->ext_oneapi_get_state() == sycl::ext::oneapi::experimental::queue_state::executing)
    queue->wait();
}

ESIMD_ENTRY void *esimd_queue() { return queue; }
ESIMD_ENTRY void esimd_watch_tensor(const c10::TensorImpl *tensor) { esimd_torch::watch(tensor); }
ESIMD_ENTRY int esimd_exchange_given(int now) {
  return int(std::exchange(esimd_torch::given, esimd_torch::Given(now)));
}
ESIMD_ENTRY bool esimd_cpu_passes_for_xpu() { return esimd_torch::given != esimd_torch::Given::XPU_TENSORS; }

// In JSON, under the names that they have in Python.
ESIMD_ENTRY const char *esimd_device_properties() {
  const c10::xpu::DeviceProp &own = *at::xpu::getCurrentDeviceProperties();
  std::ostringstream text;
  text << std::boolalpha << "{\"type\": \"gpu\", \"sub_group_sizes\": ["
       << c10::Join(", ", own.sub_group_sizes) << "]";
#define NUMBER(name, value) text << ", \"" #name "\": " << (value);
#define MEMBER(name) NUMBER(name, own.name)
#define TEXT(name) NUMBER(name, std::quoted(own.name))
#define HAS(name) MEMBER(has_##name)
  TEXT(name)
  TEXT(platform_name) TEXT(vendor) TEXT(driver_version) TEXT(version) MEMBER(device_id)
      MEMBER(max_compute_units) MEMBER(gpu_eu_count) MEMBER(max_work_group_size) MEMBER(max_num_sub_groups)
          MEMBER(local_mem_size) MEMBER(memory_clock_rate) MEMBER(memory_bus_width)
              AT_FORALL_XPU_DEVICE_ASPECT(HAS) AT_FORALL_XPU_EXP_CL_ASPECT(HAS)
                  NUMBER(total_memory, own.global_mem_size)
                      NUMBER(last_level_cache_size, own.global_mem_cache_size)
                          NUMBER(gpu_subslice_count, own.gpu_eu_count / own.gpu_eu_count_per_subslice)
                              NUMBER(architecture,
                                     int64_t(own.architecture)) return strdup((text.str() + "}").c_str());
}
