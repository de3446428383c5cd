// PyTorch's own header has a case for each of CPU and XPU. It is too large to come before every source.
#pragma once
#pragma push_macro("XPU")
#pragma push_macro("kXPU")
#pragma push_macro("AutocastXPU")
#undef XPU
#undef kXPU
#undef AutocastXPU
#include_next <ATen/autocast_mode.h>
#pragma pop_macro("XPU")
#pragma pop_macro("kXPU")
#pragma pop_macro("AutocastXPU")
