// What the device compile must see for itself, after a precompiled header.
#pragma clang system_header

#undef __builtin_num_fields
#undef __builtin_num_bases
#undef __builtin_field_type
#undef __builtin_base_type

template <class Type> struct __esimd_members {
  enum : unsigned { fields = __builtin_num_fields(Type), bases = __builtin_num_bases(Type) };
};
template <class Type, unsigned Index> struct __esimd_field {
  static decltype(__builtin_field_type(Type, Index)) object;
};
template <class Type, unsigned Index> struct __esimd_base {
  static decltype(__builtin_base_type(Type, Index)) object;
};

// Clang learns the aspects only from an enum that it has parsed. Without one, no kernel would need any.
#define __SYCL_ASPECT(name, number) name = number,
#define __SYCL_ASPECT_DEPRECATED(name, number, message) name = number,
#define __SYCL_ASPECT_DEPRECATED_ALIAS(name, number, message) name = number,
enum class [[__sycl_detail__::sycl_type(aspect)]] __esimd_aspect {
#include <sycl/info/aspects.def>
#include <sycl/info/aspects_deprecated.def>
};
#undef __SYCL_ASPECT
#undef __SYCL_ASPECT_DEPRECATED
#undef __SYCL_ASPECT_DEPRECATED_ALIAS
