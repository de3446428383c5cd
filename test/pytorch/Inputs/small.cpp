// Stores the VALUE of a header that only the device sees. The two work-items lie `out[16]` elements apart.
#include <c10/xpu/XPUStream.h>
#include <sycl/ext/intel/esimd.hpp>
#include <torch/library.h>

#ifdef __SYCL_DEVICE_ONLY__
#include <value.hpp>
#else
#define VALUE 0
#endif

static void store(at::Tensor out) {
  int *data = out.data_ptr<int>();
  c10::xpu::getCurrentXPUStream().queue().parallel_for<class Store>(
      sycl::nd_range<1>(2, 1), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        sycl::ext::intel::esimd::simd<int, 8>(VALUE + item.get_global_id(0)).copy_to(data + item.get_global_id(0) * data[16]);
      });
}

#define LIBRARY(name, library) TORCH_LIBRARY(name, library)
LIBRARY(TORCH_EXTENSION_NAME, library) {
  library.def("store(Tensor(a!) out) -> ()");
  library.impl("store", c10::DispatchKey::XPU, store);
#ifdef ALSO_FOR_THE_CPU
  library.impl("store", c10::DispatchKey::CPU, [](at::Tensor) {});
#endif
}
