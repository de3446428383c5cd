// A generator is a seed and an offset, as for Philox. PyTorch's own operators draw from a CPU generator
// seeded by both.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/xpu/XPUGeneratorImpl.h>

#include <random>

#include "xpu.hpp"

namespace at {
static constexpr uint64_t DRAWN_AT_ONCE = 4; // by Philox

XPUGeneratorImpl::XPUGeneratorImpl(DeviceIndex index)
    : XPUGeneratorImpl(index, c10::make_intrusive<XPUGeneratorState>()) {}
XPUGeneratorImpl::XPUGeneratorImpl(DeviceIndex, c10::intrusive_ptr<XPUGeneratorState> state)
    : GeneratorImpl(esimd_torch::the_xpu, DispatchKeySet(DispatchKey::XPU)), state_(std::move(state)) {}

DeviceType XPUGeneratorImpl::device_type() { return kXPU; }
uint64_t XPUGeneratorImpl::current_seed() const { return state_->seed_; }
void XPUGeneratorImpl::set_current_seed(uint64_t seed) { state_->seed_ = seed, set_offset(0); }
uint64_t XPUGeneratorImpl::seed() {
  return set_current_seed(c10::detail::getNonDeterministicRandom()), current_seed();
}
uint64_t XPUGeneratorImpl::get_offset() const { return state_->philox_offset_per_thread_; }
uint64_t XPUGeneratorImpl::philox_offset_per_thread() const { return get_offset(); }
void XPUGeneratorImpl::set_philox_offset_per_thread(uint64_t offset) { set_offset(offset); }
std::shared_ptr<XPUGeneratorImpl> XPUGeneratorImpl::clone() const {
  return std::shared_ptr<XPUGeneratorImpl>(clone_impl());
}

void XPUGeneratorImpl::set_offset(uint64_t offset) {
  TORCH_CHECK(offset % DRAWN_AT_ONCE == 0, "offset must be a multiple of 4");
  state_->philox_offset_per_thread_ = offset;
}

XPUGeneratorImpl *XPUGeneratorImpl::clone_impl() const {
  return new XPUGeneratorImpl(0, c10::make_intrusive<XPUGeneratorState>(current_seed(), get_offset()));
}

c10::intrusive_ptr<TensorImpl> XPUGeneratorImpl::get_state() const {
  const uint64_t words[] = {current_seed(), get_offset()};
  TensorBase state = detail::empty_cpu({sizeof words}, kByte);
  return std::memcpy(state.data_ptr(), words, sizeof words), state.getIntrusivePtr();
}

void XPUGeneratorImpl::set_state(const TensorImpl &state) {
  uint64_t words[2];
  detail::check_rng_state(state);
  TORCH_CHECK(state.numel() == sizeof words, "RNG state is wrong size");
  std::memcpy(words, state.data(), sizeof words), set_current_seed(words[0]), set_offset(words[1]);
}

c10::intrusive_ptr<GeneratorImpl> XPUGeneratorImpl::graphsafe_get_state() const {
  return c10::make_intrusive<XPUGeneratorImpl>(0, state_);
}

void XPUGeneratorImpl::graphsafe_set_state(const c10::intrusive_ptr<GeneratorImpl> &other) {
  state_ = dynamic_cast<XPUGeneratorImpl &>(*other).state_;
}

std::pair<uint64_t, uint64_t> XPUGeneratorImpl::philox_engine_inputs(uint64_t increment) {
  uint64_t offset = get_offset();
  set_offset(offset + (increment + DRAWN_AT_ONCE - 1) / DRAWN_AT_ONCE * DRAWN_AT_ONCE);
  return {current_seed(), offset};
}

PhiloxXpuState XPUGeneratorImpl::philox_xpu_state(uint64_t increment) {
  return std::make_from_tuple<PhiloxXpuState>(philox_engine_inputs(increment));
}

Generator xpu::detail::createXPUGenerator(DeviceIndex index) {
  return make_generator<XPUGeneratorImpl>(index);
}

const Generator &xpu::detail::getDefaultXPUGenerator(DeviceIndex) {
  static auto *generator = new Generator(createXPUGenerator(0));
  return *generator;
}
} // namespace at

esimd_torch::BorrowedRandomness::BorrowedRandomness(at::Generator generator) {
  auto [seed, offset] = at::check_generator<at::XPUGeneratorImpl>(generator)->philox_engine_inputs(1);
  at::Generator cpu = at::detail::getDefaultCPUGenerator();
  saved = cpu.get_state();
  std::seed_seq mixer{uint32_t(seed), uint32_t(seed >> 32), uint32_t(offset), uint32_t(offset >> 32)};
  cpu.set_current_seed(std::mt19937_64(mixer)());
}

esimd_torch::BorrowedRandomness::~BorrowedRandomness() {
  at::Generator(at::detail::getDefaultCPUGenerator()).set_state(saved);
}

// Python cannot wrap ours, so it makes one that becomes the default.
ESIMD_ENTRY void esimd_set_default_generator(c10::GeneratorImpl *generator) {
  const_cast<at::Generator &>(at::xpu::detail::getDefaultXPUGenerator()) =
      at::Generator(c10::intrusive_ptr<c10::GeneratorImpl>::reclaim_copy(generator));
}
