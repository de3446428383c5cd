// The intrinsics that are new in DPC++ 2026. 2026.2.bc is the front end's IR for this text, as the run-time
// compiler of intel-sycl-rt 2026.2.1 stores it under SYCL_CACHE_PERSISTENT=1.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
namespace xs = sycl::ext::intel::experimental::esimd;
using sycl::half;

template <class T> void put(float *row, simd<T, 16> value) { simd<float, 16>(simd<half, 16>(value)).copy_to(row); }

extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((sycl::ext::oneapi::experimental::nd_range_kernel<1>))
void k(float *out) SYCL_ESIMD_KERNEL {
  int id = sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_global_id(0);
  out += id * 256;
  simd<half, 16> h = simd<float, 16>(0.3f + id, 0.37f);
  put(out, simd<xs::bf8, 16>(h));
  put(out + 16, simd<xs::hf8, 16>(h));
  put(out + 32, xs::srnd(h, simd<uint8_t, 16>(255)));
  put(out + 48, xs::srnd<xs::bf8>(h, simd<uint8_t, 16>(0)));
  simd<half, 32> twice = h.replicate<2>();
  auto packed = xs::downconvert<xs::downconvert_packing_mode::mode_0, xs::downconvert_output_mode::s1e2m1>(twice, twice);
  put<uint32_t>(out + 64, packed & 0xff);
  simd<uint32_t, 16> table(0, 0x10001);
  put<uint32_t>(out + 80, xs::packed_4bit_upconvert_lut<0, uint8_t, 16>(table, packed.bit_cast_view<uint8_t>()) >> 16);
  simd<float, 128> sums = 1.f;
  simd<xs::hf8, 512> b = simd<half, 512>(2.f);
  simd<xs::bf8, 256> a = simd<half, 256>(0.5f);
  sums = xmx::dpas<8, 8, float>(sums, b, a);
  xmx::bdpas<float>(sums, b, a, simd<uint8_t, 16>(128), simd<uint8_t, 8>(129)).copy_to(out + 96);
}
