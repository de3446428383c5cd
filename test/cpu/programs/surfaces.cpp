// Buffers as surfaces. Built with -fno-sycl-esimd-force-stateless-mem, ahead of time for dg2.
#include "cases.hpp"

CASE(chosen_at_run_time) {
  std::vector<int> a(8, 1), b(16, 2);
  sycl::buffer first(a), second(b);
  q.submit([&](sycl::handler &h) {
     sycl::accessor<int, 1, sycl::access::mode::read> in[] = {{first, h}, {second, h}};
     h.parallel_for(Range(2, 1), [=](Item it) SYCL_ESIMD_KERNEL {
       int id = it.get_global_id(0);
       es::gather<int, 16>(in[id], simd<uint32_t, 16>(0, 4)).copy_to(out + 16 * id);
     });
   }).wait();
  for (int i = 0; i < 32; ++i) check::equal("gathered", i, out[i], i < 8 ? 1 : i < 16 ? 0 : 2);
}

CASE(sub_buffer) {
  {
    sycl::buffer<int> whole(out, sycl::range(256)), part(whole, sycl::id(64), sycl::range(8));
    q.submit([&](sycl::handler &h) {
      sycl::accessor to(part, h);
      h.single_task([=]() SYCL_ESIMD_KERNEL { es::block_store<int, 16>(to, 0, simd<int, 16>(9)); });
    });
  }
  for (int i = 0; i < 256; ++i) check::equal("stored", i, out[i], i >= 64 && i < 72 ? 9 : 0);
}

// SYCL rounds a range of this size up, and then runs a wrapper of the kernel.
CASE(rounded_range) {
  constexpr int Count = 1031;
  {
    sycl::buffer<int> numbers(out, sycl::range(Count + 1));
    q.submit([&](sycl::handler &h) {
      sycl::accessor to(numbers, h);
      h.parallel_for(sycl::range(Count),
                     [=](sycl::id<1> id) SYCL_ESIMD_KERNEL { es::scalar_store<int>(to, 4 * id[0], id[0] + 1); });
    });
  }
  for (int i = 0; i <= Count; ++i) check::equal("numbered", i, out[i], i < Count ? i + 1 : 0);
}
