// A slim stand-in for <sycl/sycl.hpp>, for tests of the compiler. DPC++'s front end makes the same kernels of
// it as of the real header, in a fraction of a second. It has no runtime: `submit` launches nothing.
//
// The front end knows these classes by their attributes, and reads their template arguments by position, so
// the order of template parameters is SYCL's.

#pragma once

#ifdef __SYCL_DEVICE_ONLY__
#define SYCL_ESIMD_KERNEL __attribute__((sycl_explicit_simd))
#define SYCL_ESIMD_FUNCTION __attribute__((sycl_explicit_simd))
#define SYCL_SLIM_KERNEL [[clang::sycl_kernel]]
#define SYCL_SLIM_TYPE(name) [[__sycl_detail__::sycl_type(name)]]
#define SYCL_SLIM_SPECIAL(name) __attribute__((sycl_special_class)) SYCL_SLIM_TYPE(name)
#define SYCL_SLIM_GLOBAL __attribute__((opencl_global))
#define SYCL_SLIM_LOCAL __attribute__((opencl_local))
extern "C" const __attribute__((ext_vector_type(3))) __SIZE_TYPE__ __spirv_BuiltInGlobalInvocationId;
#else
#define SYCL_ESIMD_KERNEL
#define SYCL_ESIMD_FUNCTION
#define SYCL_SLIM_KERNEL
#define SYCL_SLIM_TYPE(name)
#define SYCL_SLIM_SPECIAL(name)
#define SYCL_SLIM_GLOBAL
#define SYCL_SLIM_LOCAL
#endif

namespace sycl {
inline namespace _V1 {

// In the host pass the integration header comes first, and brings DPC++'s own definitions of this part.
#ifndef __SYCL_DLL_LOCAL
#define __SYCL_DLL_LOCAL

namespace access {
enum class target { device = 2014, constant_buffer = 2015, local = 2016 };
enum class mode { read = 1024, write = 1025, read_write = 1026 };
enum class placeholder { false_t, true_t };
} // namespace access
using access::target;
using access_mode = access::mode;

// The types in which the integration header describes each kernel's captured values.
namespace detail {
enum class kernel_param_kind_t {
  kind_accessor,
  kind_std_layout,
  kind_sampler,
  kind_pointer,
  kind_specialization_constants_buffer,
  kind_stream,
  kind_work_group_memory,
  kind_invalid = 15,
};

struct kernel_param_desc_t {
  kernel_param_kind_t kind;
  int info;   // an accessor's target and dimensions; otherwise the size in bytes
  int offset; // within the kernel object
};

template <class Name> struct KernelInfo;
template <char... Spelling> struct KernelInfoData; // for kernels without a name
} // namespace detail
#endif

using size_t = __SIZE_TYPE__;

namespace detail {
template <int Dims> struct array {
  size_t &operator[](int axis) { return values[axis]; }
  size_t operator[](int axis) const { return values[axis]; }
  size_t values[Dims];
};

template <class Name, class Body> struct kernel_name { using type = Name; };
template <class Body> struct kernel_name<void, Body> { using type = Body; };
} // namespace detail

template <int Dims = 1> class range : public detail::array<Dims> {
public:
  template <class... Sizes> range(Sizes... sizes) : detail::array<Dims>{{size_t(sizes)...}} {}
};

template <int Dims = 1> class id : public detail::array<Dims> {
public:
  template <class... Indices> id(Indices... indices) : detail::array<Dims>{{size_t(indices)...}} {}
};

namespace ext::oneapi {
template <class... Properties> class SYCL_SLIM_TYPE(accessor_property_list) accessor_property_list {};
} // namespace ext::oneapi

// A kernel's parameters are those of `__init`, or of `__init_esimd` in an ESIMD kernel. The front end needs
// both to exist.
template <class T, int Dims = 1, access_mode Mode = access_mode::read_write, target Target = target::device,
          access::placeholder = access::placeholder::false_t, class = ext::oneapi::accessor_property_list<>>
class SYCL_SLIM_SPECIAL(accessor) accessor {
public:
  T &operator[](id<Dims> index) const { return data[flatten(index)]; }
  range<Dims> get_range() const { return accessed; }
  id<Dims> get_offset() const { return start; }
  SYCL_SLIM_GLOBAL T *getQualifiedPtr() const { return data; } // the name that ESIMD code may call

private:
  void __init(SYCL_SLIM_GLOBAL T *memory, range<Dims> access_range, range<Dims> memory_range, id<Dims> offset) {
    accessed = access_range;
    whole = memory_range;
    start = offset;
    data = memory + flatten(offset);
  }

  void __init_esimd(SYCL_SLIM_GLOBAL T *memory) { data = memory; }

  size_t flatten(id<Dims> index) const {
    size_t position = index[0];
    for (int axis = 1; axis < Dims; ++axis)
      position = position * whole[axis] + index[axis];
    return position;
  }

  id<Dims> start;
  range<Dims> accessed, whole;
  SYCL_SLIM_GLOBAL T *data;
};

template <class T, int Dims = 1> class SYCL_SLIM_SPECIAL(local_accessor) local_accessor {
public:
  T &operator[](size_t index) const { return data[index]; }
  range<Dims> get_range() const { return accessed; }
  SYCL_SLIM_LOCAL T *getQualifiedPtr() const { return data; }

private:
  void __init(SYCL_SLIM_LOCAL T *memory, range<Dims> access_range, range<Dims>, id<Dims>) {
    accessed = access_range;
    data = memory;
  }

  void __init_esimd(SYCL_SLIM_LOCAL T *memory) { data = memory; }

  id<Dims> start; // unused, as is `whole`, but they give the class its real size
  range<Dims> accessed, whole;
  SYCL_SLIM_LOCAL T *data;
};

class handler {
public:
  template <class Name = void, class Body> void single_task(const Body &body) {
    task_kernel<typename detail::kernel_name<Name, Body>::type>(body);
  }

  template <class Name = void, int Dims, class Body> void parallel_for(range<Dims>, const Body &body) {
    range_kernel<typename detail::kernel_name<Name, Body>::type, Body, Dims>(body);
  }

private:
  template <class Name, class Body> SYCL_SLIM_KERNEL static void task_kernel([[maybe_unused]] const Body &body) {
#ifdef __SYCL_DEVICE_ONLY__
    body();
#endif
  }

  template <class Name, class Body, int Dims>
  SYCL_SLIM_KERNEL static void range_kernel([[maybe_unused]] const Body &body) {
#ifdef __SYCL_DEVICE_ONLY__
    const size_t global[] = {__spirv_BuiltInGlobalInvocationId.x, __spirv_BuiltInGlobalInvocationId.y,
                             __spirv_BuiltInGlobalInvocationId.z};
    id<Dims> index;
    for (int axis = 0; axis < Dims; ++axis) // SYCL's last axis is SPIR-V's first
      index[axis] = global[Dims - 1 - axis];
    body(index);
#endif
  }
};

class queue {
public:
  template <class CommandGroup> void submit(CommandGroup describe) {
    handler commands;
    describe(commands);
  }
};

} // namespace _V1
} // namespace sycl
