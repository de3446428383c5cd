// An XPU for a PyTorch that was built without one. These files supply what its headers for that device
// declare.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/xpu/XPUCachingAllocator.h>

#define ESIMD_ENTRY extern "C" __attribute__((visibility("default")))

// The layer's, which is loaded first.
extern "C" void esimd_open_to_host(const void *start), esimd_note_written(const void *start, size_t size);

namespace esimd_torch {
inline const c10::Device the_xpu(c10::kXPU, 0);

// What the innermost call from Python into an extension was given. _watching.py has the same numbers.
enum class Given { UNKNOWN, CPU_TENSORS, XPU_TENSORS };
inline thread_local Given given;

sycl::queue &the_queue();
void register_operators();

// While it lives, the CPU's default generator goes on from the state of this generator of the XPU.
struct BorrowedRandomness {
  at::Tensor saved;
  explicit BorrowedRandomness(at::Generator generator);
  ~BorrowedRandomness();
};
} // namespace esimd_torch
