// Faults in kernels and in the host's own code, and builds that fail.
#include "cases.hpp"
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

static int *page(int protection, int flags, int file) {
  return static_cast<int *>(mmap(nullptr, 1 << 20, protection, flags, file, 0));
}
static int *forbidden() { return page(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1); }

static void harmless(sycl::queue &q, int *out) {
  q.single_task<class Harmless>([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(1).copy_to(out); }).wait();
}

static sycl::event store(sycl::queue &q, int *to) {
  return q.parallel_for<class Wild>(Range(64, 1), [=](Item) SYCL_ESIMD_KERNEL { simd<int, 8>(1).copy_to(to); });
}

CASE(wild_store) {
  harmless(q, out);
  sycl::event first = store(q, forbidden());
  q.single_task<class Waiting>(first, [=] { out[0] = 1; }).wait();
}

CASE(stack_overflow) {
  q.single_task<class Deep>([=]() SYCL_ESIMD_KERNEL {
     volatile int huge[1 << 26];
     huge[out[0]] = 1;
     out[1] = huge[out[2]];
   }).wait();
}

CASE(beyond_a_file) { store(q, page(PROT_WRITE, MAP_SHARED, memfd_create("empty", 0))).wait(); }

CASE(unnamed) {
  int *to = forbidden();
  q.submit([&](sycl::handler &handler) {
     handler.parallel_for(Range(1, 1), [=](Item) SYCL_ESIMD_KERNEL { simd<int, 8>(1).copy_to(to); });
   }).wait();
}

CASE(ordinary) {
  int *to = forbidden();
  q.single_task<class Ordinary>([=] { *to = 1; }).wait();
}

CASE(unchecked) { // for a function that only the runtime has
  int *to = forbidden();
  q.single_task<class Unchecked>([=] {
#ifdef __SYCL_DEVICE_ONLY__
     using Pair = unsigned __attribute__((ext_vector_type(2)));
     *to = __spirv_ocl_shuffle(Pair{7, 16}, Pair{unsigned(*out), 0})[0];
#else
     (void)to, (void)out;
#endif
   }).wait();
}

CASE(in_a_library) {
  int *to = forbidden();
  size_t size = 8192 + out[0];
  q.single_task<class Copying>([=] { __builtin_memcpy(to, out, size); }).wait();
}

CASE(in_a_graph) {
  sycl::ext::oneapi::experimental::command_graph graph(q);
  graph.begin_recording(q);
  store(q, forbidden());
  graph.end_recording();
  q.ext_oneapi_graph(graph.finalize()).wait();
}

CASE(host_afterwards) {
  harmless(q, out);
  *static_cast<volatile int *>(forbidden()) = 1;
}

static void start_endless_kernel(sycl::queue &q, volatile int *flags) {
  q.single_task<class Endless>([=]() SYCL_ESIMD_KERNEL {
    flags[0] = 1;
    while (!flags[1]) {
    }
  });
  while (!flags[0]) usleep(1000);
}

CASE(host_meanwhile) {
  start_endless_kernel(q, out);
  *static_cast<volatile int *>(forbidden()) = 1;
}

CASE(host_calls_null) {
  start_endless_kernel(q, out);
  void (*volatile nothing)() = nullptr;
  nothing();
}

CASE(host_raises) {
  start_endless_kernel(q, out);
  raise(SIGSEGV);
}

CASE(own_handler) {
  signal(SIGSEGV, [](int) { _exit(42); });
  host_afterwards(q, out);
}

class Linked;
CASE(linked) {
  sycl::link(sycl::compile(sycl::get_kernel_bundle<Linked, sycl::bundle_state::input>(q.get_context())));
  q.single_task<Linked>([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(1).copy_to(out); }).wait();
}

SYCL_EXTERNAL int defined_nowhere(int) SYCL_ESIMD_FUNCTION;
CASE(undefined) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
#ifdef __SYCL_DEVICE_ONLY__
     out[0] = defined_nowhere(out[1]);
#else
     out[0] = 0;
#endif
   }).wait();
}
