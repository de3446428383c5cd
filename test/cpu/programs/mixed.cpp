// Ordinary SYCL kernels in a source file that also has an ESIMD kernel, which changes how they are marked.
#include "cases.hpp"
#include <complex>

constexpr int Items = 96, Group = 32;
const Range Launch(Items, Group);
using Order = sycl::memory_order;
using Space = sycl::access::address_space;

template <class T, Order order = Order::relaxed, Space space = Space::generic_space>
using Atomic = sycl::atomic_ref<T, order, sycl::memory_scope::device, space>;

template <class Expected> void each_is(const int *out, Expected expected) {
  for (int i = 0; i < Items; ++i) check::equal("out", i, out[i], expected(i));
}

CASE(esimd) {
  q.single_task([=]() SYCL_ESIMD_KERNEL { simd<int, Items>(4).copy_to(out); }).wait();
  each_is(out, [](int) { return 4; });
}

template <class T> void count(sycl::queue &q, T *totals) {
  q.parallel_for(Launch, [=](Item item) {
     Atomic<T>{totals[0]} += 1;
     Atomic<T, Order::seq_cst, Space::global_space>{totals[1]}.fetch_max(item.get_global_id(0));
     Atomic<T, Order::acq_rel> swapped{totals[2]};
     for (T old = swapped.load(); !swapped.compare_exchange_weak(old, old + 2);) {}
     Atomic<T>{totals[3]}.store(7);
     Atomic<T>{totals[4]}.exchange(9);
     sycl::atomic_fence(Order::seq_cst, sycl::memory_scope::device);
   }).wait();
  const int expected[] = {Items, Items - 1, 2 * Items, 7, 9};
  for (int i = 0; i < 5; ++i) check::near("totals", i, totals[i], expected[i]);
}

CASE(atomics) {
  count(q, out);
  count(q, reinterpret_cast<uint64_t *>(out + 16));
  count(q, reinterpret_cast<float *>(out + 32));
  count(q, reinterpret_cast<double *>(out + 48));
}

CASE(local_memory) {
  q.submit([&](sycl::handler &handler) {
     sycl::local_accessor<int> given(Group, handler);
     handler.parallel_for(Launch, [=](Item item) {
       int &sum = *sycl::ext::oneapi::group_local_memory<int>(item.get_group(), 0);
       given[item.get_local_id(0)] = item.get_global_id(0);
       Atomic<int, Order::relaxed, Space::local_space>{sum} += 1;
       sycl::group_barrier(item.get_group());
       out[item.get_global_id(0)] = given[item.get_local_id(0) ^ 1] + sum;
     });
   }).wait();
  each_is(out, [](int i) { return (i ^ 1) + Group; });
}

CASE(group_algorithms) {
  q.parallel_for(Launch, [=](Item item) {
     const auto group = item.get_group();
     const int id = item.get_local_id(0);
     out[item.get_global_id(0)] = sycl::reduce_over_group(group, id, sycl::maximum<>()) +
                                  sycl::inclusive_scan_over_group(group, 1.0f, sycl::plus<>()) +
                                  sycl::group_broadcast(group, id, 5) + sycl::any_of_group(group, id == 3);
   }).wait();
  each_is(out, [](int i) { return (Group - 1) + (i % Group + 1) + 5 + 1; });
}

CASE(sub_groups) {
  q.parallel_for(Launch, [=](Item item) [[sycl::reqd_sub_group_size(16)]] {
     const auto lanes = item.get_sub_group();
     const int id = item.get_global_id(0);
     out[id] = sycl::permute_group_by_xor(lanes, id, 3) + sycl::reduce_over_group(lanes, 1, sycl::plus<>()) +
               sycl::select_from_group(lanes, id, 0) + sycl::ext::oneapi::group_ballot(lanes, id % 2).count();
   }).wait();
  each_is(out, [](int i) { return (i ^ 3) + 16 + i / 16 * 16 + 8; });
}

CASE(reduction) {
  q.parallel_for(sycl::range(Items), sycl::reduction(out, sycl::plus<>()), [](sycl::id<1> i, auto &sum) {
     sum += i;
   }).wait();
  check::equal("sum", 0, *out, Items * (Items - 1) / 2);
}

CASE(hierarchical) {
  q.submit([&](sycl::handler &handler) {
     handler.parallel_for_work_group(sycl::range(Items / Group), sycl::range(Group), [=](sycl::group<1> group) {
       const int shared = 1000 * group.get_group_id(0);
       group.parallel_for_work_item(
           [&](sycl::h_item<1> item) { out[item.get_global_id(0)] = shared + item.get_local_id(0); });
     });
   }).wait();
  each_is(out, [](int i) { return i / Group * 1000 + i % Group; });
}

CASE(math) {
  q.parallel_for(sycl::range(Items), [=](sycl::id<1> i) {
     const float x = i;
     const sycl::float3 squares = sycl::pown(sycl::float3(x, 2, 3), sycl::int3(2));
     int exponent;
     const float mantissa = std::frexp(x, &exponent);
     out[i] = sycl::round(squares.x() + squares.y() + std::abs(std::complex<float>(0, x))) +
              sycl::ldexp(mantissa, exponent) + float(sycl::half(x)) + float(sycl::ext::oneapi::bfloat16(x)) +
              sycl::popcount(unsigned(i));
   }).wait();
  each_is(out, [](int i) { return i * i + 4 + 4 * i + __builtin_popcount(i); });
}
