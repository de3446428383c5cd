// What a kernel can ask of its surroundings. Every case prints PASS.
#include "cases.hpp"
#include <sycl/ext/oneapi/experimental/graph.hpp>
#include <thread>
namespace oneapi = sycl::ext::oneapi::experimental;

CASE(device) {
  auto architecture = q.get_device().get_info<oneapi::info::device::architecture>();
  for (auto [name, known] : {std::pair{"tgllp", oneapi::architecture::intel_gpu_tgllp},
                             {"dg2", oneapi::architecture::intel_gpu_dg2_g10},
                             {"pvc", oneapi::architecture::intel_gpu_pvc},
                             {"bmg", oneapi::architecture::intel_gpu_bmg_g21}})
    if (architecture == known) std::printf("architecture %s\n", name);
  std::printf("name %s\n", q.get_device().get_info<sycl::info::device::name>().c_str());
  check::equal("esimd", 0, q.get_device().has(sycl::aspect::ext_intel_esimd), true);
}

sycl::event add(sycl::queue &q, int *data, int amount) {
  return q.parallel_for(Range(4, 2), [=](Item it) SYCL_ESIMD_KERNEL {
    es::slm_init<128>();
    int *row = data + 16 * it.get_global_id(0), mine = 64 * it.get_local_id(0);
    es::slm_block_store<int, 16>(mine, simd<int, 16>(amount));
    es::barrier();
    (simd<int, 16>(row) + es::slm_block_load<int, 16>(64 - mine)).copy_to(row);
  });
}

CASE(ordinary_kernel) {
  q.parallel_for(Range(64, 32), [=](Item it) {
     out[it.get_global_id(0)] = sycl::reduce_over_group(it.get_group(), int(it.get_global_id(0)), sycl::plus<>());
   }).wait();
  add(q, out, 5).wait();
  for (int i = 0; i < 64; ++i) check::equal("sum", i, out[i], (i < 32 ? 496 : 1520) + 5);
}

ESIMD_PRIVATE simd<int, 16> plain;
ESIMD_PRIVATE ESIMD_REGISTER(1024) simd<int, 16> in_registers;
ESIMD_PRIVATE int table[4];

CASE(private_globals) {
  q.parallel_for(Range(16, 8), [=](Item it) SYCL_ESIMD_KERNEL {
     int id = it.get_global_id(0);
     plain += id;
     in_registers = simd<int, 16>(0, 1);
     in_registers.select<8, 2>(1) = 100 * id;
     table[id % 4] += 1000;
     es::barrier();
     (plain + in_registers + table[1]).copy_to(out + 16 * id);
   }).wait();
  for (int i = 0; i < 256; ++i) {
    int id = i / 16, lane = i % 16;
    check::equal("private", i, out[i], id + (lane % 2 ? 100 * id : lane) + (id % 4 == 1 ? 1000 : 0));
  }
}

struct Mixed {
  int8_t small;
  double real;
  int64_t large;
};
constexpr sycl::specialization_id<int> slm_bytes{4};
constexpr sycl::specialization_id<bool> negate{false};
constexpr sycl::specialization_id<Mixed> mixed{Mixed{1, 0.5, 1}};

CASE(specialization_constants) {
  auto run = [&](auto set) {
    q.submit([&](sycl::handler &h) {
       set(h);
       h.single_task<class Specialized>([=](sycl::kernel_handler constants) SYCL_ESIMD_KERNEL {
         es::slm_init(constants.get_specialization_constant<slm_bytes>());
         Mixed m = constants.get_specialization_constant<mixed>();
         int value = m.small + int(m.real * 8) + int(m.large >> 32);
         uint32_t last = constants.get_specialization_constant<slm_bytes>() - 4;
         es::slm_scalar_store<int>(last, constants.get_specialization_constant<negate>() ? -value : value);
         out[0] = es::slm_scalar_load<int>(last);
       });
     }).wait();
    return out[0];
  };
  using Setter = void (*)(sycl::handler &);
  check::equal("default", 0, run(Setter([](sycl::handler &) {})), 5);
  check::equal("set", 0, run(Setter([](sycl::handler &h) {
                 h.set_specialization_constant<slm_bytes>(4096);
                 h.set_specialization_constant<negate>(true);
                 h.set_specialization_constant<mixed>({-3, 2.25, int64_t(700) << 32});
               })), -715);
}

CASE(print) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<float, 4> values(out[0], 0.5f);
     oneapi::printf("printed %d %.2f %s %ld\n", out[0] + 7, double(values[3]), "text", 1L << 40);
   }).wait();
}

CASE(local_accessors) {
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<char, 1> bytes(5, h);
     sycl::local_accessor<int, 1> words(4, h);
     h.parallel_for(Range(12, 4), [=](Item it) SYCL_ESIMD_KERNEL {
       int id = it.get_local_id(0), other = 3 - id;
       bytes[id] = char(id + 1);
       int *generic = words.get_multi_ptr<sycl::access::decorated::no>().get();
       generic[id] = 100 * it.get_global_id(0);
       it.barrier();
       uint32_t offset = uint32_t(reinterpret_cast<uintptr_t>(generic + other));
       int by_offset = es::slm_scalar_load<int>(offset);
       int by_accessor = es::gather<int, 1>(words, simd<uint32_t, 1>(4 * other))[0];
       out[it.get_global_id(0)] = by_offset + by_accessor + bytes[other];
     });
   }).wait();
  for (int i = 0; i < 12; ++i) check::equal("local", i, out[i], 200 * (i / 4 * 4 + 3 - i % 4) + 4 - i % 4);
}

// Unlike OpenCL's, the hardware's barrier only counts arrivals, wherever in the code they are.
CASE(barriers_in_branches) {
  q.parallel_for(Range(8, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     es::slm_init<16>();
     int id = it.get_local_id(0), history[6], total = 0;
     for (int round = 0; round < 6; ++round) {
       if (id == round % 4) {
         es::slm_scalar_store<int>(0, round * 10 + it.get_group(0));
         es::barrier();
         history[round] = -1;
       } else {
         ex::split_barrier<ex::split_barrier_action::signal>();
         total += id;
         ex::split_barrier<ex::split_barrier_action::wait>();
         history[round] = es::slm_scalar_load<int>(0);
       }
       sycl::group_barrier(it.get_group());
     }
     out[it.get_global_id(0)] = 1000 * total + history[(id + 1) % 6] + history[id];
   }).wait();
  for (int i = 0; i < 8; ++i) {
    int id = i % 4;
    check::equal("history", i, out[i], 1000 * id * (id < 2 ? 4 : 5) + (id + 1) * 10 + i / 4 - 1);
  }
}

// Hardware threads run side by side, so one may spin until a later one of its group has stored a flag.
CASE(spinning) {
  q.parallel_for(Range(8, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     uint32_t id = it.get_local_id(0), *turn = reinterpret_cast<uint32_t *>(out) + 16 + it.get_group(0);
     simd<uint32_t, 1> at = 0;
     while (es::atomic_update<es::atomic_op::load, uint32_t, 1>(turn, at)[0] != 3 - id) {}
     out[it.get_global_id(0)] = es::atomic_update<es::atomic_op::inc, uint32_t, 1>(turn, at)[0];
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("turn", i, out[i], 3 - i % 4);
}

CASE(ids) {
  sycl::nd_range<3> range({2, 4, 6}, {1, 2, 3});
  q.parallel_for(range, [=](sycl::nd_item<3> it) SYCL_ESIMD_KERNEL {
     auto sub_group = it.get_sub_group();
     es::barrier();
     out[it.get_global_linear_id()] = 1000 * it.get_group_linear_id() + 100 * sub_group.get_group_range()[0] +
                                      10 * sub_group.get_group_id()[0] + sub_group.get_local_range()[0];
   }).wait();
  for (int i = 0; i < 48; ++i) {
    int z = i / 24, y = i / 6 % 4, x = i % 6;
    check::equal("ids", i, out[i], 1000 * (z * 4 + y / 2 * 2 + x / 3) + 600 + 10 * (y % 2 * 3 + x % 3) + 1);
  }
}

template <int N> void convert(sycl::queue &q, int *out) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<int8_t, N> narrow = simd<int, N>(out[0] - 9, 1);
     simd<sycl::half, N> halves = narrow;
     simd<double, N> wide = es::exp2(simd<float, N>(halves * halves < 9) * 3.0f) + halves;
     simd<uint32_t, N> carry, sum = es::addc(carry, simd<uint32_t, N>(narrow), simd<uint32_t, N>(5));
     simd<int, N>(simd<int64_t, N>(wide + 100.5) + 1000 * carry + simd<int, N>(sum)).copy_to(out + 1);
   }).wait();
  for (int i = 0; i < N; ++i) {
    int value = i - 9, carry = value < 0 && value >= -5;
    check::equal("converted", i, out[1 + i], (value * value < 9 ? 8 : 1) + value + 100 + 1000 * carry + value + 5);
  }
}

CASE(odd_widths) {
  convert<1>(q, out);
  convert<7>(q, out);
  convert<40>(q, out);
}

// The hardware clamps a float that does not fit, where x86 gives the most negative integer.
CASE(out_of_range_conversions) {
  float *in = reinterpret_cast<float *>(out + 16);
  const uint32_t not_a_number = 0x7fc00000;
  in[0] = 3e9f, in[1] = -3e9f, in[2] = -1.5f, std::memcpy(in + 3, &not_a_number, 4);
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<int, 4>(simd<float, 4>(in)).copy_to(out);
     simd<uint32_t, 4>(simd<float, 4>(in) * 2.0f).copy_to(reinterpret_cast<uint32_t *>(out) + 4);
   }).wait();
  const int expected[] = {INT32_MAX, INT32_MIN, -1, 0, -1, 0, 0, 0};
  for (int i = 0; i < 8; ++i) check::equal("clamped", i, out[i], expected[i]);
}

// Long vectors under variable offsets are kept in memory, even while two versions of one are alive.
CASE(long_vectors) {
  constexpr int N = 1024, Steps = 300;
  int *picks = out + 3 * N;
  check::Random random{5};
  for (int i = 0; i < Steps; ++i) picks[i] = random.between(0, N - 8);
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     simd<int, N> counts = 0;
     simd<int, 64> a(0, 1), b(100, 1);
     for (int i = 0; i < Steps; ++i) {
       int at = picks[i];
       counts.select<4, 2>(at) += i;
       if (at % 3 == 0) counts[at / 2] = counts[at + 1] + 1;
       simd<int, 64> old = a;
       a.select<2, 1>(at % 63) = i;
       b[at % 64] += old[at % 63];
       if (at % 5 == 0) old = a, a = b, b = old;
     }
     counts.copy_to(out), a.copy_to(out + N), b.copy_to(out + N + 64);
   }).wait();
  std::vector<int> counts(N), a(64), b(64);
  for (int i = 0; i < 64; ++i) a[i] = i, b[i] = 100 + i;
  for (int i = 0; i < Steps; ++i) {
    int at = picks[i];
    for (int lane = 0; lane < 4; ++lane) counts[at + 2 * lane] += i;
    if (at % 3 == 0) counts[at / 2] = counts[at + 1] + 1;
    b[at % 64] += a[at % 63];
    a[at % 63] = a[at % 63 + 1] = i;
    if (at % 5 == 0) a.swap(b);
  }
  for (int i = 0; i < N; ++i) check::equal("counts", i, out[i], counts[i]);
  for (int i = 0; i < 128; ++i) check::equal("swapped", i, out[N + i], i < 64 ? a[i] : b[i - 64]);
}

void fold(int *sums, int shift) {
  int values[800];
  for (int i = 0; i < 800; ++i) values[(i + shift) % 800] = i * shift;
  for (int i = 0; i < 800; ++i) sums[i % 8] += values[i];
}

// The CPU runtime's loop vectorizer gets the second loop wrong.
CASE(scalar_loops) {
  out[8] = 111;
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     int sums[8] = {};
     fold(sums, out[8]);
     for (int i = 0; i < 8; ++i) out[i] = sums[i];
   }).wait();
  int expected[8] = {};
  fold(expected, 111);
  for (int i = 0; i < 8; ++i) check::equal("folded", i, out[i], expected[i]);
}

CASE(clock_advances) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
     uint64_t before = es::rdtsc();
     es::fence();
     out[0] = es::rdtsc() > before;
   }).wait();
  check::equal("later", 0, out[0], 1);
}

using Step = int (*)(int);
ESIMD_PRIVATE int calls;
SYCL_EXTERNAL __attribute__((noinline)) int twice(int n) SYCL_ESIMD_FUNCTION { return ++calls, 2 * n; }
SYCL_EXTERNAL __attribute__((noinline)) int from_slm(int n) SYCL_ESIMD_FUNCTION {
  return ++calls, es::slm_scalar_load<int>(4 * (n % 4));
}
// Through a pointer, because the front end rejects the recursion that it can see.
SYCL_EXTERNAL __attribute__((noinline)) int fibonacci(int n) SYCL_ESIMD_FUNCTION {
  Step self = calls++ >= 0 ? fibonacci : twice;
  return n < 2 ? n : self(n - 1) + self(n - 2);
}

CASE(function_pointers) {
  q.parallel_for(Range(12, 4), [=](Item it) SYCL_ESIMD_KERNEL {
     es::slm_init<16>();
     int id = it.get_global_id(0);
     Step steps[] = {twice, from_slm, fibonacci};
     es::slm_scalar_store<int>(4 * (3 - id % 4), id);
     es::barrier();
     int first = steps[id % 3](id);
     es::barrier();
     out[it.get_global_id(0)] = 1000 * first + calls;
   }).wait();
  int number[13] = {0, 1};
  for (int i = 2; i < 13; ++i) number[i] = number[i - 1] + number[i - 2];
  for (int i = 0; i < 12; ++i) {
    const int expected[] = {2000 * i + 1, 1000 * (i / 4 * 4 + 3 - i % 4) + 1, 1000 * number[i] + 2 * number[i + 1] - 1};
    check::equal("called", i, out[i], expected[i % 3]);
  }
}

class Bundled;
CASE(compile_and_link) {
  auto input = sycl::get_kernel_bundle<Bundled, sycl::bundle_state::input>(q.get_context());
  auto bundle = sycl::link(sycl::compile(input));
  q.submit([&](sycl::handler &h) {
     h.use_kernel_bundle(bundle);
     h.single_task<Bundled>([=]() SYCL_ESIMD_KERNEL { simd<int, 8>(3, 2).copy_to(out); });
   }).wait();
  for (int i = 0; i < 8; ++i) check::equal("linked", i, out[i], 3 + 2 * i);
}

CASE(graph) {
  oneapi::command_graph recording(q.get_context(), q.get_device());
  recording.begin_recording(q);
  add(q, out, 7);
  recording.end_recording();
  auto recorded = recording.finalize();
  for (int i = 0; i < 3; ++i) q.ext_oneapi_graph(recorded).wait();
  for (int i = 0; i < 64; ++i) check::equal("replayed", i, out[i], 21);
}

// Each context builds its own program, so threads meet in the cache too.
CASE(threads) {
  constexpr int Threads = 6, Launches = 50;
  std::vector<std::thread> workers;
  for (int t = 0; t < Threads; ++t)
    workers.emplace_back([&, t] {
      sycl::context context = t < 2 ? sycl::context(q.get_device()) : q.get_context();
      sycl::queue own(context, q.get_device(), sycl::property::queue::in_order());
      check::Arena memory{own};
      int *data = memory.array<int>(64);
      for (int i = 0; i < Launches; ++i) add(own, data, t + 1);
      own.wait();
      std::memcpy(out + 64 * t, data, 64 * sizeof(int));
    });
  for (auto &worker : workers) worker.join();
  for (int i = 0; i < 64 * Threads; ++i) check::equal("added", i, out[i], (i / 64 + 1) * Launches);
}
