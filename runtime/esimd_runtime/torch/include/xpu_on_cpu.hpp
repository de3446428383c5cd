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

extern "C" __attribute__((used, visibility("default"))) inline void esimd_start_queue() {
#ifndef __SYCL_DEVICE_ONLY__
  c10::xpu::getCurrentXPUStream().queue();
#endif
}
