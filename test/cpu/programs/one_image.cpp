// Kernels that share one image, most of which fail or are refused. A comment marks the line to be named.
#include "cases.hpp"
#include <cassert>
namespace oneapi = sycl::ext::oneapi::experimental;

CASE(assertion) {
  std::printf("before\n");
  q.parallel_for<class Asserting>(Range(4, 2), [=](Item it) SYCL_ESIMD_KERNEL {
     int id = it.get_global_id(0);
     assert(id >= out[0]);
     assert(id != 3 && "a \"quoted\" reason"); // LINE assertion
     out[1 + id] = 1;
   }).wait();
}

CASE(divergence) {
  q.parallel_for<class Diverging>(Range(4, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     if (it.get_local_id(0) == 3) return;
     es::barrier(); // LINE divergence
     out[it.get_local_id(0)] = 1;
   }).wait();
}

CASE(deadlock) {
  q.parallel_for<class Deadlocked>(Range(2, 2), [=](Item it) SYCL_ESIMD_KERNEL {
     es::named_barrier_init<3>();
     uint8_t id = 1 + it.get_local_id(0);
     es::named_barrier_signal(id, 0, 2, 2);
     es::named_barrier_wait(id); // LINE deadlock
   }).wait();
}

CASE(inline_assembly) {
  q.single_task<class Assembly>([=]() SYCL_ESIMD_KERNEL {
#ifdef __SYCL_DEVICE_ONLY__
     simd<int, 16> value(out);
     __asm__("add (M1, 16) %0 %1 %1" : "=r"(value.data_ref()) : "r"(value.data())); // LINE inline_assembly
     value.copy_to(out);
#else
     out[0] = 0;
#endif
   }).wait();
}

CASE(raw_send) {
  q.single_task<class RawSend>([=]() SYCL_ESIMD_KERNEL {
     es::raw_send<1, 0xa, 1>(simd<int, 8>(out), 0u, 0x0207c000u); // LINE raw_send
   }).wait();
}

CASE(caught_refusal) {
  try {
    raw_send(q, out);
    check::failures++;
  } catch (const sycl::exception &) {
    q.single_task([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(4).copy_to(out); }).wait();
    check::equal("neighbour", 7, out[7], 4);
  }
}

CASE(doubles) {
  double *data = reinterpret_cast<double *>(out);
  q.single_task<class Doubles>([=]() SYCL_ESIMD_KERNEL {
     (simd<double, 8>(data) + 1.5).copy_to(data); // LINE doubles
   }).wait();
  check::near("sum", 0, data[0], 1.5);
}

CASE(large_local_accessor) {
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<int, 1> words(25000, h);
     h.parallel_for<class Large>(Range(1, 1), [=](Item) SYCL_ESIMD_KERNEL {
       words[24999 + out[0]] = 6;
       out[1] = words[24999];
     });
   }).wait();
  check::equal("last", 0, out[1], 6);
}

oneapi::device_global<int[16], decltype(oneapi::properties(oneapi::device_image_scope))> counters;

CASE(device_global) {
  int values[16];
  for (int i = 0; i < 16; ++i) values[i] = i;
  q.memcpy(counters, values).wait();
  q.single_task([=]() SYCL_ESIMD_KERNEL { // its methods are not allowed in ESIMD code
     int *data = reinterpret_cast<int *>(&counters);
     (simd<int, 16>(data) * 3).copy_to(data);
   }).wait();
  q.memcpy(values, counters).wait();
  for (int i = 0; i < 16; ++i) check::equal("counters", i, values[i], 3 * i);
}
