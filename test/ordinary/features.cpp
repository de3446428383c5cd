// Right ordinary kernels, one for each part of SYCL. The host works out what they must give.
#define SYCL_SIMPLE_SWIZZLES
#include "../cpu/programs/cases.hpp"
#include <complex>
#include <numeric>
#include <sycl/ext/oneapi/experimental/ballot_group.hpp>
#include <sycl/ext/oneapi/experimental/fixed_size_group.hpp>
#include <sycl/ext/oneapi/experimental/group_load_store.hpp>

namespace one = sycl::ext::oneapi;
using one::bfloat16, sycl::half, sycl::float4, sycl::int4;
#define SUB_GROUPS_OF(size) [[sycl::reqd_sub_group_size(size)]]

// `compute(i, put)` runs on both sides.
template <class Compute> void as_on_host(sycl::queue &q, double tolerance, Compute compute) {
  constexpr int count = 8, most = 256;
  check::Arena memory{q};
  float *found = memory.array<float>(count * most);
  q.parallel_for(Range(count, count), [=](Item it) {
     float *next = found + most * it.get_global_id(0);
     compute(int(it.get_global_id(0)), [&](auto... values) { ((*next++ = float(values)), ...); });
   }).wait();
  for (int i = 0, n; n = 0, i < count; ++i)
    compute(i, [&](auto... values) { ((check::near("value", 1000 * i + n, found[most * i + n], float(values), tolerance), ++n), ...); });
}

template <class Body> void with_local(sycl::queue &q, Range range, int size, Body body) {
  q.submit([&](sycl::handler &commands) {
     sycl::local_accessor<int> local(size, commands);
     commands.parallel_for(range, [=](Item it) SUB_GROUPS_OF(16) { body(it, int(it.get_local_id(0)), &local[0]); });
   }).wait();
}

#define EXPECT(count, index, wanted) for (int i = 0; i < count; ++i) check::equal(#index, i, out[index], wanted)

CASE(math) {
  as_on_host(q, 1e-5, [](int i, auto put) {
    using namespace sycl;
    float x = 0.11f * i + 0.1f, y = 1.7f - 0.3f * i, whole;
    int exponent;
    auto own = [](auto *pointer) { return address_space_cast<access::address_space::private_space, access::decorated::no>(pointer); };
    put(sycl::acos(x), sycl::asinh(y), atan2pi(x, y), sycl::cbrt(y), cospi(x), sycl::erfc(y), sycl::exp10(y), sycl::expm1(x));
    put(sycl::fdim(x, y), sycl::fmod(y, x), sycl::hypot(x, y), sycl::ilogb(y), sycl::ldexp(x, i), sycl::lgamma(x), sycl::log1p(x));
    put(maxmag(x, y), sycl::nextafter(x, y) > x, pown(y, i), powr(x, y), sycl::remainder(y, x), rootn(x, 2 * i + 1), rsqrt(x));
    put(sycl::tanh(y), sycl::tgamma(x), sycl::isnan(sycl::nan(unsigned(i))), isordered(x, y), sycl::islessgreater(x, y), sycl::isunordered(x, y));
    put(native::exp(x), native::divide(x, y), sycl::round(5 * y), sycl::clamp(y, 0.f, 1.f), std::exp(x), std::pow(x, y));
    put(sycl::frexp(y, own(&exponent))), put(exponent);
    put(fract(y, own(&whole))), put(whole);
    put(sycl::remquo(9 * y, x, own(&exponent))), put(exponent % 8);
    put(sycl::lgamma_r(y, own(&exponent))), put(exponent);
    put(sycl::sincos(y, own(&whole))), put(whole);
    put(std::abs(std::complex<float>(x, y) * std::complex<float>(y, 2)));
  });
}

CASE(integers) {
  as_on_host(q, 0, [](int i, auto put) {
    int x = 1000003 * i - 3000000, y = 77777 - 31111 * i;
    unsigned u = x;
    put(sycl::mad_hi(x, y, i), sycl::mad_hi(u, 77u, 1u), sycl::mad_sat(x, y, i), sycl::mad_sat(u, 2u, 9u), sycl::clz(u), sycl::popcount(x));
    put(sycl::upsample(int8_t(y), uint8_t(x)), sycl::upsample(uint16_t(i), uint16_t(y)), sycl::rotate(u, 7u), sycl::sub_sat(u, 5000000u));
    put(sycl::abs_diff(x, y), sycl::select(1, 2, i > 3));
  });
}

CASE(vectors) {
  as_on_host(q, 1e-5, [](int i, auto put) {
    float4 a(i, 1.5f, -2.5f, 0.3f * i), b = a.wzyx() + 1;
    sycl::float3 c = a.xyz(), d = b.xyz();
    sycl::marray<float, 5> m(i, 2, 3, 4, 5.5f);
    auto all = [&](auto vector) { for (int n = 0; n < vector.size(); ++n) put(vector[n]); };
    all(sycl::cross(a, b)), all(sycl::cross(c, d)), all(sycl::normalize(a)), all(sycl::fast_normalize(c)), all(sycl::normalize(a * 0));
    put(sycl::dot(a, b), sycl::length(a), sycl::distance(c, d), sycl::fast_length(b), sycl::fast_distance(a, b), sycl::length(a[3]));
    all(sycl::exp(a)), all(sycl::fmax(a, 1.f)), all(sycl::ldexp(a, i)), all(sycl::isless(a, b)), all(sycl::isinf(a)), all(a < b);
    all(sycl::sin(m) * m), all(sycl::fmin(m, 3.f)), all(sycl::select(a, b, a < b)), all(sycl::min(a.convert<int>(), 1));
    put(sycl::any(a < b), sycl::all(a < b));
  });
}

template <sycl::rounding_mode Mode> void rounded(sycl::queue &q) {
  as_on_host(q, 0, [](int i, auto put) {
    auto all = [&](auto vector) { for (int n = 0; n < vector.size(); ++n) put(vector[n]); };
    float4 a(0.5f * i, -0.25f * i, 1000.3f + i, -0.1f - i);
    int4 large(16777217 + i, -16777219 - 3 * i, i, 2147483600 + i);
    all(a.convert<int, Mode>()), all(large.convert<float, Mode>()), all(large.as<sycl::uint4>().convert<float, Mode>());
    all(sycl::fabs(a).convert<unsigned short, Mode>());
  });
}

CASE(rounding) {
  using enum sycl::rounding_mode;
  rounded<rte>(q), rounded<rtz>(q), rounded<rtp>(q), rounded<rtn>(q);
  out[0] = 1;
  q.single_task([=] {
     sycl::float2 x(2049.f * out[0], -2051.f * out[0]);
     auto put = [=](int n, sycl::half2 y) { out[n] = y[0], out[n + 1] = y[1]; };
     put(2, x.convert<half, rte>()), put(4, x.convert<half, rtz>()), put(6, x.convert<half, rtp>()), put(8, x.convert<half, rtn>());
   }).wait();
  int wanted[] = {2048, -2052, 2048, -2050, 2050, -2050, 2048, -2052};
  EXPECT(8, 2 + i, wanted[i]);
}

CASE(short_floats) {
  as_on_host(q, 8e-3, [](int i, auto put) {
    half x = 0.3f * i;
    bfloat16 y = 1.7f - i;
    sycl::half2 pair(x, 2);
    sycl::vec<bfloat16, 4> many(y);
    put(x * x + half(1), sycl::exp(x), sycl::sqrt(x), sycl::fma(pair, pair, pair)[0], y * y, y + bfloat16(0.5f), one::experimental::fabs(y));
    put(many.convert<float>()[2], float4(x).convert<bfloat16>()[1]);
  });
}

CASE(atomics) {
  using enum sycl::memory_order;
  float *real = reinterpret_cast<float *>(out + 8);
  with_local(q, Range(256, 64), 4, [=](Item it, int me, int *bins) {
    if (me < 4) bins[me] = 0;
    sycl::group_barrier(it.get_group());
    sycl::atomic_ref<int, relaxed, sycl::memory_scope::work_group>(bins[me % 4])++;
    sycl::group_barrier(it.get_group());
    using Shared = sycl::atomic_ref<int, relaxed, sycl::memory_scope::device>;
    if (me < 4) Shared(out[me]) += bins[me];
    Shared(out[4]).fetch_max(me);
    for (int old = Shared(out[5]).load(); !Shared(out[5]).compare_exchange_weak(old, old + 2);) continue;
    sycl::atomic_ref<float, relaxed, sycl::memory_scope::device>(*real) += 0.5f;
  });
  int wanted[] = {64, 64, 64, 64, 63, 512};
  EXPECT(6, i, wanted[i]);
  check::near("sum", 0, *real, 128);
}

CASE(masks_of_lanes) {
  q.parallel_for(Range(16, 16), [=](Item it) SUB_GROUPS_OF(16) {
     int *own = out + it.get_local_id(0);
#ifdef __SYCL_DEVICE_ONLY__
     own[0] = __spirv_BuiltInSubgroupEqMask[0], own[16] = __spirv_BuiltInSubgroupLtMask[0], own[32] = __spirv_BuiltInSubgroupLeMask[0];
     own[48] = __spirv_BuiltInSubgroupGtMask[0], own[64] = __spirv_BuiltInSubgroupGeMask[0];
     own[80] = __spirv_GroupNonUniformBallotBitCount(__spv::Scope::Subgroup, 2, __ocl_vec_t<unsigned, 4>{0x5555}); // exclusive
#endif
   }).wait();
  EXPECT(16, i, 1 << i);
  EXPECT(16, 16 + i, (1 << i) - 1);
  EXPECT(16, 32 + i, (2 << i) - 1);
  EXPECT(16, 48 + i, 0x10000 - (2 << i));
  EXPECT(16, 64 + i, 0x10000 - (1 << i));
  EXPECT(16, 80 + i, (i + 1) / 2);
}

CASE(shuffles_and_votes) {
  q.parallel_for(Range(48, 48), [=](Item it) SUB_GROUPS_OF(16) {
     auto team = it.get_sub_group();
     int me = it.get_local_id(0), *own = out + 16 * me;
     own[0] = sycl::permute_group_by_xor(team, me, 5), own[1] = sycl::select_from_group(team, half(me), 15 - me % 16);
     own[2] = sycl::shift_group_left(team, int64_t(me), 2), own[3] = sycl::shift_group_right(team, int4(me), 3)[2];
     own[4] = sycl::group_broadcast(team, me, 3), own[5] = sycl::any_of_group(team, me == 20), own[6] = sycl::all_of_group(team, me != 40);
     own[7] = one::group_ballot(team, me % 4 == 0).count(), own[8] = sycl::none_of_group(it.get_group(), me == 47);
     own[9] = sycl::group_broadcast(it.get_group(), me, 33);
   }).wait();
  EXPECT(48, 16 * i, i ^ 5);
  EXPECT(48, 16 * i + 1, i ^ 15);
  EXPECT(14, 16 * i + 2, i + 2);
  EXPECT(13, 16 * (i + 19) + 3, i + 16);
  EXPECT(48, 16 * i + 4, i / 16 * 16 + 3);
  EXPECT(48, 16 * i + 5, i / 16 == 1);
  EXPECT(48, 16 * i + 6, i / 16 != 2);
  EXPECT(48, 16 * i + 7, 4);
  EXPECT(48, 16 * i + 8, 0);
  EXPECT(48, 16 * i + 9, 33);
}

CASE(group_algorithms) { // the last sub-group is not full
  std::iota(out + 1000, out + 1100, 0);
  q.parallel_for(Range(40, 40), [=](Item it) SUB_GROUPS_OF(16) {
     auto group = it.get_group();
     int me = it.get_local_id(0), *own = out + 8 * me;
     own[0] = sycl::reduce_over_group(it.get_sub_group(), me, sycl::maximum<>());
     own[1] = sycl::exclusive_scan_over_group(group, float(me), sycl::plus<>());
     own[2] = sycl::inclusive_scan_over_group(it.get_sub_group(), 2, sycl::multiplies<>());
     own[3] = sycl::joint_reduce(group, out + 1000, out + 1100, sycl::plus<>());
     own[4] = sycl::reduce_over_group(group, me == 7, sycl::logical_or<>());
     sycl::joint_inclusive_scan(group, out + 1000, out + 1100, out + 2000, sycl::plus<>());
   }).wait();
  EXPECT(40, 8 * i, std::min(39, i | 15));
  EXPECT(40, 8 * i + 1, i * (i - 1) / 2);
  EXPECT(40, 8 * i + 2, 2 << i % 16);
  EXPECT(40, 8 * i + 3, 4950);
  EXPECT(40, 8 * i + 4, 1);
  EXPECT(100, 2000 + i, i * (i + 1) / 2);
}

CASE(parts_of_sub_groups) {
  with_local(q, Range(32, 32), 32, [=](Item it, int me, int *local) {
    auto alike = one::experimental::get_ballot_group(it.get_sub_group(), me % 2 == 0);
    auto four = one::experimental::get_fixed_size_group<4>(it.get_sub_group());
    int *own = out + 8 * me;
    own[0] = sycl::reduce_over_group(alike, me, sycl::plus<>()), own[1] = alike.get_local_linear_id();
    own[2] = sycl::reduce_over_group(four, me, sycl::plus<>()), own[3] = sycl::exclusive_scan_over_group(four, 1, sycl::plus<>());
    own[4] = sycl::group_broadcast(alike, me, 1), own[5] = sycl::any_of_group(alike, me == 3);
    local[me] = me;
    sycl::group_barrier(four);
    own[6] = local[me ^ 3];
  });
  EXPECT(32, 8 * i, 56 + 8 * (i % 2 + i / 16 * 16));
  EXPECT(32, 8 * i + 1, i % 16 / 2);
  EXPECT(32, 8 * i + 2, i / 4 * 16 + 6);
  EXPECT(32, 8 * i + 3, i % 4);
  EXPECT(32, 8 * i + 4, i / 16 * 16 + 2 + i % 2);
  EXPECT(32, 8 * i + 5, i < 16 && i % 2);
  EXPECT(32, 8 * i + 6, i ^ 3);
}

CASE(reductions) {
  int *in = out + 8, count = 3001;
  std::iota(in, in + count, 0);
  out[3] = 1 << 30;
  q.parallel_for(sycl::range<1>(count), sycl::reduction(out, sycl::plus<>()), [=](sycl::id<1> i, auto &sum) { sum += in[i]; }).wait();
  q.parallel_for(Range(2048, 128), sycl::reduction(out + 1, sycl::maximum<>()), sycl::reduction(out + 2, sycl::bit_xor<>()),
                 [=](Item it, auto &most, auto &bits) { most.combine(in[it.get_global_id(0)]), bits ^= it.get_global_id(0) == 5; }).wait();
  q.parallel_for(sycl::range<2>(30, 100), sycl::reduction(out + 3, 1 << 30, [](int a, int b) { return a < b ? a : b; }),
                 [=](sycl::item<2> it, auto &least) { least.combine(in[it.get_linear_id()] + 4); }).wait();
  int wanted[] = {3000 * 3001 / 2, 2047, 1, 4};
  EXPECT(4, i, wanted[i]);
}

CASE(block_loads_and_stores) {
  std::iota(out + 1024, out + 2048, 0);
  with_local(q, Range(32, 32), 128, [=](Item it, int me, int *local) {
    namespace ex = one::experimental;
    auto team = it.get_sub_group();
    int first = me / 16 * 64, four[4];
    team.store(local + first + 16, team.load(out + 1024 + first));
    sycl::group_barrier(team);
    team.store(out + first, team.load(local + first + 16) + me);
    auto striped = ex::properties{ex::data_placement_striped, ex::contiguous_memory, ex::full_group};
    ex::group_load(team, out + 1024 + first, sycl::span<int, 4>(four), striped);
    out[128 + me] = four[2];
    ex::group_store(team, sycl::span<int, 4>(four), out + 256 + first, striped);
  });
  EXPECT(32, i / 16 * 64 + i % 16, i / 16 * 64 + i % 16 + i);
  EXPECT(32, 128 + i, i / 16 * 64 + 32 + i % 16);
  EXPECT(128, 256 + i, i);
}

CASE(copies_by_a_group) {
  std::iota(out + 1024, out + 2048, 0);
  q.submit([&](sycl::handler &commands) {
     sycl::local_accessor<int> local(100, commands);
     commands.parallel_for(Range(32, 32), [=](Item it) {
       using enum sycl::access::decorated;
       auto global = sycl::address_space_cast<sycl::access::address_space::global_space, yes>(out);
       it.wait_for(it.async_work_group_copy(local.get_multi_ptr<yes>(), global + 1024, 100, 3));
       it.wait_for(it.async_work_group_copy(global, local.get_multi_ptr<yes>(), 100, 2));
     });
   }).wait();
  EXPECT(200, i, i % 2 ? 0 : 3 * i / 2);
}

CASE(variables_of_a_group) {
  q.parallel_for(sycl::nd_range<2>({8, 16}, {8, 8}), [=](sycl::nd_item<2> it) {
     auto &tile = *one::group_local_memory_for_overwrite<int[8][8]>(it.get_group());
     auto &seven = *one::group_local_memory<int>(it.get_group(), 7);
     tile[it.get_local_id(0)][it.get_local_id(1)] = it.get_local_linear_id();
     it.barrier(sycl::access::fence_space::local_space);
     out[64 * it.get_group(1) + it.get_local_linear_id()] = tile[it.get_local_id(1)][it.get_local_id(0)] + seven;
   }).wait();
  EXPECT(128, i, i % 8 * 8 + i % 64 / 8 + 7);
}

CASE(hierarchical) {
  q.submit([&](sycl::handler &commands) {
     commands.parallel_for_work_group(sycl::range<1>(3), sycl::range<1>(40), [=](sycl::group<1> group) {
       int shared[40], offset = 100 * group.get_group_id(0);
       group.parallel_for_work_item([&](sycl::h_item<1> it) { shared[it.get_local_id(0)] = it.get_local_id(0) + offset; });
       group.parallel_for_work_item([&](sycl::h_item<1> it) { out[it.get_global_id(0)] = shared[39 - it.get_local_id(0)]; });
     });
   }).wait();
  EXPECT(120, i, 39 - i % 40 + i / 40 * 100);
}

constexpr sycl::specialization_id<int> factor(1);
one::experimental::device_global<int[4]> table;

CASE(buffers_constants_and_globals) {
  int given[4] = {5, 6, 7, 8};
  q.copy(given, table).wait();
  {
    sycl::buffer<int, 2> buffer(out, sycl::range<2>(6, 10));
    q.submit([&](sycl::handler &commands) {
      sycl::accessor part(buffer, commands, sycl::range<2>(4, 4), sycl::id<2>(1, 2));
      commands.set_specialization_constant<factor>(3);
      commands.parallel_for(sycl::range<2>(4, 4), [=](sycl::item<2> it, sycl::kernel_handler handler) {
        part[it] = table[it[1]] * handler.get_specialization_constant<factor>();
      });
    });
  }
  EXPECT(60, i, i / 10 >= 1 && i / 10 < 5 && i % 10 >= 2 && i % 10 < 6 ? 3 * (i % 10 + 3) : 0);
}

CASE(stream) {
  q.submit([&](sycl::handler &commands) {
     sycl::stream text(1024, 64, commands);
     commands.parallel_for(Range(64, 64), [=](Item it) { if (it.get_local_id(0) % 32 == 5) text << "" << sycl::flush, out[it.get_local_id(0)] = 1; });
   }).wait();
  EXPECT(64, i, i % 32 == 5);
}
