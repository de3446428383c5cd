// What only machine code has, and results that may rightly differ from the IR's.
#include "../cpu/programs/cases.hpp"
#include <cassert>
namespace oneapi = sycl::ext::oneapi::experimental;

CASE(inline_visa) {
  for (int i = 0; i < 16; ++i) out[i] = i;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<int, 16> value(out);
#ifdef __SYCL_DEVICE_ONLY__
     __asm__("add (M1, 16) %0 %1 %1" : "=r"(value.data_ref()) : "r"(value.data()));
#endif
     value.copy_to(out);
   }).wait();
  for (int i = 0; i < 16; ++i) check::equal("doubled", i, out[i], 2 * i);
}

// 10 KiB are alive at once, and no GPU has that many in 128 registers.
CASE(spills) {
  constexpr int Rows = 40, N = 64;
  for (int i = 0; i < Rows * N; ++i) out[i] = i;
  out[4095] = 3;
  q.single_task<class Spilling>([=]() SYCL_ESIMD_KERNEL {
     simd<int, N> rows[Rows];
#pragma unroll
     for (int r = 0; r < Rows; ++r) rows[r].copy_from(out + r * N);
     for (int step = out[4095]; step; --step)
#pragma unroll
       for (int r = 0; r < Rows; ++r) rows[r] += rows[Rows - 1 - r] & 7;
#pragma unroll
     for (int r = 0; r < Rows; ++r) rows[r].copy_to(out + r * N);
   }).wait();
  for (int i = 0; i < N; ++i) {
    int rows[Rows];
    for (int r = 0; r < Rows; ++r) rows[r] = r * N + i;
    for (int step = 0; step < 3; ++step)
      for (int r = 0; r < Rows; ++r) rows[r] += rows[Rows - 1 - r] & 7;
    for (int r = 0; r < Rows; ++r) check::equal("spilled", r * N + i, out[r * N + i], rows[r]);
  }
}

int sum_of_private_array(int id, int step) {
  int values[600];
  for (int i = 0; i < 600; ++i) values[(i * step) % 600] = i + id;
  int sum = 0;
  for (int i = id; i < 600; i += 1 + id % 5) sum += values[i] * (i & 3);
  return sum;
}

CASE(private_memory) {
  out[0] = 7;
  q.parallel_for(Range(8, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     out[1 + it.get_global_id(0)] = sum_of_private_array(it.get_global_id(0), out[0]);
   }).wait();
  q.parallel_for(Range(42, 21), [=](Item it) {
     out[100 + it.get_global_id(0)] = sum_of_private_array(it.get_global_id(0), out[0]);
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("vector", i, out[1 + i], sum_of_private_array(i, 7));
  for (int i = 0; i < 42; ++i) check::equal("scalar", i, out[100 + i], sum_of_private_array(i, 7));
}

using Step = int (*)(int);
SYCL_EXTERNAL __attribute__((noinline)) int negated(int n) SYCL_ESIMD_FUNCTION { return -n; }
SYCL_EXTERNAL __attribute__((noinline)) int triangle(int n) SYCL_ESIMD_FUNCTION {
  volatile Step self = triangle;
  return n ? n + self(n - 1) : 0;
}

CASE(calls) {
  q.parallel_for(Range(8, 8), [=](Item it) SYCL_ESIMD_KERNEL {
     Step steps[] = {negated, triangle};
     int id = it.get_global_id(0);
     out[id] = steps[id % 2](id);
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("called", i, out[i], i % 2 ? i * (i + 1) / 2 : -i);
}

CASE(ordinary_print) {
  q.single_task([=] { oneapi::printf("%d and %s\n", out[0] + 4, "text"); }).wait();
}

CASE(ordinary_assertion) {
  q.parallel_for(Range(4, 4), [=](Item it) {
     assert(out[it.get_global_id(0)] == 1); // LINE ordinary_assertion
   }).wait();
}

CASE(overrun) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     es::block_store(out + 4088, simd<int, 16>(1)); // LINE overrun
   }).wait();
}

CASE(misaligned) {
  out[0] = 2;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     int *odd = reinterpret_cast<int *>(reinterpret_cast<char *>(out + 16) + out[0]);
     es::block_store(odd, simd<int, 16>(1)); // LINE misaligned
   }).wait();
}

CASE(race) {
  q.parallel_for(Range(4, 2), [=](Item it) SYCL_ESIMD_KERNEL {
     es::block_store(out, simd<int, 8>(it.get_global_id(0))); // LINE race
   }).wait();
}

CASE(unwritten_register) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<int, 16> value(out);
#ifdef __SYCL_DEVICE_ONLY__
     __asm__("{\n.decl FRESH v_type=G type=d num_elts=512 align=GRF\nmov (M1, 16) %0 FRESH(24,0)<1;1,0>\n}"
             : "=r"(value.data_ref()));
#endif
     value.copy_to(out);
   }).wait();
  std::printf("%x\n", out[5]);
}

CASE(counted) {
  out[4095] = 5;
  q.parallel_for(Range(3, 1), [=](Item it) SYCL_ESIMD_KERNEL {
#pragma nounroll
     for (int i = 0, count = out[4095]; i < count; ++i)
       es::block_store(out + 16 * (8 * it.get_global_id(0) + i), simd<int, 16>(i)); // LINE counted
   }).wait();
}

CASE(approximate_math) {
  float *data = reinterpret_cast<float *>(out);
  for (int i = 0; i < 512; ++i) data[i] = 0.37f + i * 0.011f;
  q.parallel_for(Range(16, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     float *own = data + 32 * it.get_global_id(0);
     simd<float, 32> x(own);
     simd<float, 32> y = es::exp(x) / x + es::sin(x) * es::rsqrt(x) - es::log(x) * x;
     y.copy_to(own + 512);
     simd<int, 32>(y * 4096.0f).copy_to(out + 1024 + 32 * it.get_global_id(0));
     (x * x - es::sqrt(x * x * x * x)).copy_to(own + 1536); // nothing but rounding errors
     own[2048] = es::reduce<float>(y, std::plus<>());
   }).wait();
}

CASE(order_of_atomics) {
  q.parallel_for(Range(64, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     simd<uint32_t, 1> first = 0;
     auto slot = es::atomic_update<es::atomic_op::inc, uint32_t, 1>(reinterpret_cast<uint32_t *>(out), first);
     out[16 + slot[0]] = it.get_global_id(0);
   }).wait();
}

CASE(undefined_lanes) {
  out[0] = 5;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<uint32_t, 16> lanes(0, 1);
     es::gather<int, 16>(out, lanes * 4, lanes < out[0]).copy_to(out + 16);
   }).wait();
}

CASE(waits_for_the_host) {
  auto done = q.single_task([=]() SYCL_ESIMD_KERNEL {
    simd<uint32_t, 1> first = 0;
    while (es::atomic_update<es::atomic_op::load, int, 1>(out, first)[0] == 0) continue;
    out[1] = 2;
  });
  __atomic_store_n(out, 1, __ATOMIC_SEQ_CST);
  done.wait();
  check::equal("answer", 1, out[1], 2);
}
