// Comes before each source of an extension. From here on, what says XPU means the CPU.
#pragma once

// The headers that define or list these names must see them as they are.
#include <ATen/AccumulateType.h>
#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <c10/core/Backend.h>
#include <c10/core/Layout.h>
#include <torch/csrc/profiler/orchestration/observer.h>
#include <torch/library.h>

#include <c10/xpu/XPUStream.h>

#define kXPU kCPU
#define XPU CPU
#define is_xpu is_cpu

// TORCH_LIBRARY_IMPL expands its key, and so takes these up too.
#define AutogradXPU AutogradCPU
#define AutocastXPU AutocastCPU

// What Python calls.
#ifndef __SYCL_DEVICE_ONLY__
#define ESIMD_ENTRY extern "C" __attribute__((used, visibility("default"))) inline

ESIMD_ENTRY void esimd_start_queue() { c10::xpu::getCurrentXPUStream().queue(); }

ESIMD_ENTRY void esimd_finish_queue() {
  sycl::queue &queue = c10::xpu::getCurrentXPUStream().queue();
  if (queue.ext_oneapi_get_state() == sycl::ext::oneapi::experimental::queue_state::executing) queue.wait();
}

ESIMD_ENTRY void esimd_watch_tensor(const c10::TensorImpl *tensor) { esimd_torch::watch(tensor); }

#undef ESIMD_ENTRY
#endif
