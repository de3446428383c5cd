// Kernels that move data through surfaces with the default copy_from and copy_to, in rows of common and
// awkward lengths. Build with -fno-sycl-esimd-force-stateless-mem.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;

template <class T, int Length, int PitchBytes> struct Copy {
  static void submit(sycl::handler &h, sycl::buffer<T> &from, sycl::buffer<T> &to) {
    sycl::accessor in(from, h, sycl::read_only);
    sycl::accessor out(to, h, sycl::write_only);
    h.parallel_for<Copy>(sycl::nd_range<1>(64, 8), [=](sycl::nd_item<1> it) SYCL_ESIMD_KERNEL {
      uint32_t offset = it.get_global_id(0) * PitchBytes;
      simd<T, Length> row;
      row.copy_from(in, offset);
      row += T(1);
      row.copy_to(out, offset);
    });
  }
};

template struct Copy<float, 7, 28>;
template struct Copy<float, 8, 32>;
template struct Copy<float, 16, 64>;
template struct Copy<float, 16, 68>;
template struct Copy<float, 40, 160>;
template struct Copy<float, 64, 256>;
template struct Copy<float, 67, 272>;
template struct Copy<int64_t, 16, 128>;
template struct Copy<sycl::half, 16, 32>;
template struct Copy<int16_t, 11, 22>;
template struct Copy<int16_t, 32, 64>;
template struct Copy<uint8_t, 16, 16>;
template struct Copy<uint8_t, 37, 48>;
template struct Copy<uint8_t, 64, 64>;

int main() {}
