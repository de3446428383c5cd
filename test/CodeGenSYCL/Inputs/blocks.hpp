// Block loads and stores for the slim header, straight on the intrinsics that the real ESIMD headers use.

#pragma once

#include <sycl/slim.hpp>

using floats = float __attribute__((ext_vector_type(8)));

#ifdef __SYCL_DEVICE_ONLY__
#define INTRINSIC __attribute__((sycl_device, sycl_explicit_simd))
#else
#define INTRINSIC
#endif

template <class T, int N, class Surface, int Modified = 0>
INTRINSIC floats __esimd_oword_ld_unaligned(Surface surface, unsigned byte_offset);
template <class T, int N, class Surface> INTRINSIC void __esimd_oword_st(Surface surface, unsigned oword, floats values);
template <class T, int N, sycl::size_t Alignment> INTRINSIC floats __esimd_svm_block_ld(const floats *address);
template <class T, int N, sycl::size_t Alignment> INTRINSIC void __esimd_svm_block_st(floats *address, floats values);
template <class Pointer, class Index> INTRINSIC Index __spirv_ConvertPtrToU(Pointer pointer);
INTRINSIC void __esimd_slm_init(unsigned bytes);

inline floats load(const float *pointer, unsigned block) {
  return __esimd_svm_block_ld<float, 8, 4>(reinterpret_cast<const floats *>(pointer + 8 * block));
}

inline void store(float *pointer, unsigned block, floats values) {
  __esimd_svm_block_st<float, 8, 4>(reinterpret_cast<floats *>(pointer + 8 * block), values);
}

// As in the real headers, the memory mode decides whether an accessor is an address or a surface.
#ifdef __ESIMD_FORCE_STATELESS_MEM
inline floats load(sycl::accessor<float> buffer, unsigned block) { return load(buffer.getQualifiedPtr(), block); }

inline void store(sycl::accessor<float> buffer, unsigned block, floats values) {
  store(buffer.getQualifiedPtr(), block, values);
}
#else
inline unsigned surface(sycl::accessor<float> buffer) {
  return __spirv_ConvertPtrToU<decltype(buffer.getQualifiedPtr()), unsigned>(buffer.getQualifiedPtr());
}

inline floats load(sycl::accessor<float> buffer, unsigned block) {
  return __esimd_oword_ld_unaligned<float, 8>(surface(buffer), 32 * block);
}

inline void store(sycl::accessor<float> buffer, unsigned block, floats values) {
  __esimd_oword_st<float, 8>(surface(buffer), 2 * block, values);
}
#endif
