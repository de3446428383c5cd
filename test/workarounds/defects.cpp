// Kernels that the back end gets wrong by itself. A case is named after its workaround, and then a variant.
#include "../cpu/programs/cases.hpp"

using es::atomic_op, es::block_load, es::block_store, es::simd_mask;

template <class T> T *counting(int *memory, int count, int first = 1) {
  T *numbers = reinterpret_cast<T *>(memory);
  for (int i = 0; i < count; ++i) numbers[i] = T(first + i);
  return numbers;
}

template <class Kernel> void alone(sycl::queue &q, Kernel kernel) { q.parallel_for(Range(1, 1), kernel).wait(); }

template <class T, class Body> void with_tile(sycl::queue &q, int items, Body body) {
  q.submit([&](sycl::handler &handler) {
     sycl::local_accessor<T> tile(512, handler);
     handler.parallel_for(Range(items, items), [=](Item it) SYCL_ESIMD_KERNEL { body(it.get_local_id(0), tile); });
   }).wait();
}

template <class T, int Outer, int Inner, int Skip> void window(sycl::queue &q, int *out) {
  T *in = counting<T>(out, Outer), *result = in + 256;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<T, Outer> whole(in);
    simd<T, Inner> part(in + Skip);
    whole.copy_to(result), part.copy_to(result + 128);
  });
  for (int i = 0; i < Inner; ++i) check::equal("part", i, result[128 + i], 1 + Skip + i);
}

CASE(load_inside_access__ints) { window<int, 32, 8, 3>(q, out); }
CASE(load_inside_access__odd_shorts) { window<short, 35, 7, 10>(q, out); }

CASE(load_inside_access__after_unrolling) {
  int *in = counting<int>(out, 24);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 24> whole(in);
    simd<int, 16> sum = whole.select<16, 1>(0);
    for (int tap = 1; tap < 4; ++tap) sum += simd<int, 16>(in + tap);
    sum.copy_to(out + 64), whole.copy_to(out + 128);
  });
  for (int i = 0; i < 16; ++i) check::equal("sum", i, out[64 + i], 4 * i + 10);
}

CASE(load_inside_access__of_a_store) {
  int *in = counting<int>(out, 48);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    (simd<int, 48>(in) * 2).copy_to(out + 64);
    simd<int, 16>(out + 70).copy_to(out + 256);
  });
  for (int i = 0; i < 16; ++i) check::equal("read back", i, out[256 + i], 2 * (7 + i));
}

CASE(load_inside_access__constant_address) {
  int *in = counting<int>(out, 32);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::slm_init<256>();
    es::slm_block_store<int, 32>(128, simd<int, 32>(in));
    es::slm_block_load<int, 8>(144).copy_to(out + 64);
  });
  for (int i = 0; i < 8; ++i) check::equal("read back", i, out[64 + i], 5 + i);
}

CASE(load_inside_access__private_array) {
  int *in = counting<int>(out, 32), start = 5;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    int array[64] = {};
    simd<int, 32>(in).copy_to(array + start);
    (simd<int, 8>(array + start + 3) + simd<int, 8>(array)).copy_to(out + 64);
  });
  for (int i = 0; i < 8; ++i) check::equal("sum", i, out[64 + i], 4 + i + std::max(0, i - 4));
}

template <class T, int Lanes, int First, int Used> void tail_of_merge(sycl::queue &q, int *out) {
  T *in = counting<T>(out, Lanes), *result = in + 64, *copy = in + 128;
  int count = First + 1;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd_mask<Lanes> inside = simd<int, Lanes>(0, 1) < count;
    es::scatter<int, Lanes>((int *)copy, simd<uint32_t, Lanes>(0, 4), simd<int, Lanes>(5), inside);
    simd<T, Lanes> padded = T(-1);
    padded.merge(simd<T, Lanes>(in), inside);
    simd<T, Used>(padded.template select<Used, 1>(First)).copy_to(result);
  });
  for (int i = 0; i < Used; ++i) check::equal("lane", i, result[i], i ? -1 : First + 1);
}

CASE(mask_offset__longs) { tail_of_merge<int64_t, 16, 12, 4>(q, out); }
CASE(mask_offset__two_floats) { tail_of_merge<float, 16, 5, 2>(q, out); }

template <class T, int Lanes> void tickets(sycl::queue &q, int *out) {
  T *counters = counting<T>(out, Lanes, 500), *steps = counting<T>(out + 256, Lanes), *olds = counters + 64;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, Lanes> offsets(0, sizeof(T));
    es::atomic_update<atomic_op::add>(counters, offsets, simd<T, Lanes>(steps)).copy_to(olds);
  });
  for (int i = 0; i < Lanes; ++i)
    check::equal("old", i, olds[i], 500 + i), check::equal("new", i, counters[i], 501 + 2 * i);
}

CASE(result_in_place__longs) { tickets<uint64_t, 32>(q, out); }

CASE(result_in_place__gather) {
  uint64_t *table = counting<uint64_t>(out, 16, 70), *addresses = table + 32, *found = table + 64;
  for (int i = 0; i < 16; ++i) addresses[i] = uint64_t(table + 15 - i);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint64_t, 16> values(addresses);
    for (int at : {0, 8})
      values.select<8, 1>(at) = es::gather<uint64_t, 8>((uint64_t *)nullptr, values.select<8, 1>(at).read());
    values.copy_to(found);
  });
  for (int i = 0; i < 16; ++i) check::equal("found", i, found[i], 85 - i);
}

CASE(abs_of_constant__plain) {
  alone(q, [=](Item) SYCL_ESIMD_KERNEL { es::abs(simd<int, 16>(-5, 1)).copy_to(out); });
  for (int i = 0; i < 16; ++i) check::equal("abs", i, out[i], std::abs(i - 5));
}

CASE(abs_of_constant__after_unrolling) {
  short *result = reinterpret_cast<short *>(out);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    for (short row = 0; row < 3; ++row) es::abs(simd<short, 8>(simd<short, 8>(-1, 1) - row)).copy_to(result + 8 * row);
  });
  for (int i = 0; i < 24; ++i) check::equal("abs", i, result[i], std::abs(i % 8 - 1 - i / 8));
}

// Lanes 2i and 2i + 1 meet in element i, and element 1 is NaN.
template <class T, atomic_op Op, bool InSlm> void sums_with_nan(sycl::queue &q, int *out) {
  T *sums = counting<T>(out, 8, 40), *olds = sums + 64;
  sums[1] = T(NAN);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::slm_init<64>();
    simd<uint32_t, 16> offsets = simd<uint32_t, 16>(0, 1) / 2 * sizeof(T);
    simd_mask<16> mask = simd<int, 16>(0, 1) < 14;
    if constexpr (InSlm) {
      es::slm_block_store(0, simd<T, 8>(sums));
      es::slm_atomic_update<Op>(offsets, simd<T, 16>(T(3)), mask).copy_to(olds);
      es::slm_block_load<T, 8>(0).copy_to(sums);
    } else
      es::atomic_update<Op>(sums, offsets, simd<T, 16>(T(3)), mask).copy_to(olds);
  });
  auto next = [](double old) { return Op == atomic_op::fadd ? old + 3 : Op == atomic_op::fsub ? old - 3 : 3; };
  for (int i : {0, 2, 3, 4, 5, 6}) {
    check::near("new", i, sums[i], next(next(40 + i)));
    check::near("olds", i, double(olds[2 * i]) + double(olds[2 * i + 1]), 40 + i + next(40 + i));
  }
  check::near("masked off", 7, sums[7], 47);
  check::equal("NaN", 1, std::isnan(double(sums[1])), Op != atomic_op::fmin);
}

CASE(float_atomic_loop__slm) { sums_with_nan<float, atomic_op::fsub, true>(q, out); }
CASE(float_atomic_loop__halves) { sums_with_nan<sycl::half, atomic_op::fadd, false>(q, out); }
CASE(float_atomic_loop__doubles) { sums_with_nan<double, atomic_op::fmin, false>(q, out); }
CASE(float_atomic_loop__slm_doubles) { sums_with_nan<double, atomic_op::fadd, true>(q, out); }

CASE(generic_local_pointer__integer) {
  int *in = counting<int>(out, 32);
  with_tile<int>(q, 2, [=](uint32_t id, auto tile) SYCL_ESIMD_FUNCTION {
    block_store(tile, id * 64, simd<int, 16>(in + id * 16));
    es::barrier();
    uint32_t start = reinterpret_cast<uintptr_t>(&tile[0]);
    es::slm_gather<int, 16>(simd<uint32_t, 16>(0, 8) + (start + id * 4)).copy_to(out + 64 + id * 16);
  });
  for (int i = 0; i < 32; ++i) check::equal("dealt", i, out[64 + i], 1 + i % 16 * 2 + i / 16);
}

CASE(generic_local_pointer__choice) {
  int *in = counting<int>(out, 16);
  with_tile<int>(q, 2, [=](uint32_t id, auto tile) SYCL_ESIMD_FUNCTION {
    if (!id) block_store(tile, 0, simd<int, 16>(100, 1));
    es::barrier();
    const int *source = id ? &tile[0] : in;
    out[64 + id] = source[in[2]];
  });
  check::equal("global", 0, out[64], 4), check::equal("local", 1, out[65], 103);
}

CASE(unreserved_local_accessor__only_cast) {
  int *in = counting<int>(out, 32);
  with_tile<int>(q, 2, [=](uint32_t id, auto tile) SYCL_ESIMD_FUNCTION {
    int *memory = tile.template get_multi_ptr<sycl::access::decorated::no>().get();
    if (!id) block_store(memory, simd<int, 16>(in));
    es::barrier();
    block_load<int, 16>(memory).copy_to(out + 64 + id * 16);
  });
  for (int i = 0; i < 32; ++i) check::equal("shared", i, out[64 + i], 1 + i % 16);
}

CASE(subtracted_offset__lanes) {
  int *in = counting<int>(out, 32), *bytes = out + 32;
  for (int i = 0; i < 16; ++i) bytes[i] = 8 * i;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::slm_init<128>();
    es::slm_block_store(0, simd<int, 32>(in));
    es::slm_gather<int, 16>(124u - simd<uint32_t, 16>((uint32_t *)bytes)).copy_to(out + 64);
  });
  for (int i = 0; i < 16; ++i) check::equal("reversed", i, out[64 + i], 32 - 2 * i);
}

CASE(subtracted_offset__accessor) {
  int *in = counting<int>(out, 64);
  with_tile<int>(q, 4, [=](uint32_t id, auto tile) SYCL_ESIMD_FUNCTION {
    block_store(tile, id * 64, simd<int, 16>(in + id * 16));
    es::barrier();
    block_load<int, 16>(tile, 192 - id * 64).copy_to(out + 64 + id * 16);
  });
  for (int i = 0; i < 64; ++i) check::equal("reversed", i, out[64 + i], 49 - i / 16 * 16 + i % 16);
}

CASE(ieee_root__all_ranges) {
  constexpr int COUNT = 2048;
  float *in = reinterpret_cast<float *>(out), *roots = in + COUNT;
  check::Random random{9};
  for (int i = 0; i < COUNT; ++i) out[i] = random.bits() >> (i % 8 ? 1 : 9);
  in[0] = 0, in[1] = -0.0f, in[2] = INFINITY, in[3] = -1, in[4] = 4, out[5] = 1, out[6] = 0x7f7fffff;
  q.parallel_for(Range(COUNT / 16, 1), [=](Item it) SYCL_ESIMD_KERNEL {
     int at = it.get_global_id(0) * 16;
     es::sqrt_ieee(simd<float, 16>(in + at)).copy_to(roots + at);
   }).wait();
  for (int i = 0; i < COUNT; ++i) {
    float right = std::sqrt(double(in[i]));
    if (std::isnan(right)) check::equal("NaN", i, std::isnan(roots[i]), true);
    else check::equal("root", i, out[COUNT + i], sycl::bit_cast<int>(right));
  }
}

// The loop ends early, and both the last value and the one before it are used afterwards.
template <class T, int Lanes, int FixedRounds> void last_two(sycl::queue &q, int *out) {
  T *in = counting<T>(out, 2 * Lanes), *result = in + 256;
  int rounds = 9;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<T, Lanes> now(in), before(in + Lanes);
    for (int round = 0; round < (FixedRounds ? FixedRounds : rounds); ++round) {
      before = now;
      now += T(3);
      if (now[0] > T(8)) break;
    }
    now.copy_to(result), before.copy_to(result + Lanes);
  });
  for (int i = 0; i < Lanes; ++i)
    check::equal("last", i, result[i], 10 + i), check::equal("before", i, result[Lanes + i], 7 + i);
}

CASE(phi_copy_order__floats) { last_two<float, 32, 0>(q, out); }
CASE(phi_copy_order__bytes) { last_two<uint8_t, 7, 0>(q, out); }
CASE(phi_copy_order__unrolled) { last_two<int, 16, 4>(q, out); }

CASE(phi_copy_order__three_in_turn) {
  int *in = counting<int>(out, 48), rounds = 9;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> a(in), b(in + 16), c(in + 32);
    for (int round = 0; round < rounds; ++round) {
      simd<int, 16> next = a + c;
      a = b, b = c, c = next;
      if (c[0] > 80) break;
    }
    a.copy_to(out + 64), b.copy_to(out + 80), c.copy_to(out + 96);
  });
  for (int i = 0; i < 16; ++i) {
    int a = in[i], b = in[16 + i], c = in[32 + i], right[] = {a + c, a + b + c, a + b + 2 * c};
    for (int n = 0; n < 3; ++n) check::equal("term", 16 * n + i, out[64 + 16 * n + i], right[n]);
  }
}

// One element behind a multiple of 16 bytes, and on one.
template <class T, int Lanes> void shifted_copies(sycl::queue &q, int *out) {
  T *in = counting<T>(out, 2 * Lanes), *result = in + 512;
  uint32_t step = sizeof(T);
  with_tile<T>(q, 2, [=](uint32_t id, auto tile) SYCL_ESIMD_FUNCTION {
    uint32_t offset = id * (Lanes * sizeof(T) + step);
    simd<T, Lanes>(in + id * Lanes).copy_to(tile, offset);
    es::barrier();
    simd<T, Lanes> back;
    back.copy_from(tile, offset);
    back.copy_to(result + id * Lanes);
    result[2 * Lanes + id] = tile[id * (Lanes + 1)];
  });
  for (int i = 0; i < 2 * Lanes; ++i) check::equal("copy", i, result[i], in[i]);
  for (int id : {0, 1}) check::equal("first", id, result[2 * Lanes + id], in[id * Lanes]);
}

CASE(local_copy_alignment__ints) { shifted_copies<int, 16>(q, out); }
CASE(local_copy_alignment__many_ints) { shifted_copies<int, 128>(q, out); }
CASE(local_copy_alignment__bytes) { shifted_copies<uint8_t, 32>(q, out); }

CASE(fused_saturation__sum) {
  int *in = counting<int>(out, 16, INT_MAX - 15);
  short *result = reinterpret_cast<short *>(out + 64);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 16> sum = simd<uint32_t, 16>((uint32_t *)in) + 8;
    es::saturate<short>(simd<int, 16>(sum)).copy_to(result);
  });
  for (int i = 0; i < 16; ++i) check::equal("wrapped", i, result[i], i < 8 ? SHRT_MAX : SHRT_MIN);
}

CASE(fused_saturation__casts) {
  int8_t *in = counting<int8_t>(out, 7, -3), *extended = in + 64, *cut = in + 128;
  int *wide = counting<int>(out + 64, 7, 0x10000);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::saturate<int8_t>(simd<uint64_t, 7>(simd<int8_t, 7>(in))).copy_to(extended);
    es::saturate<int8_t>(simd<short, 7>(simd<int, 7>(wide))).copy_to(cut);
  });
  for (int i = 0; i < 7; ++i)
    check::equal("extended", i, extended[i], i < 3 ? 127 : i - 3), check::equal("cut", i, cut[i], i);
}

CASE(signed_operand__minimum) {
  short *in = counting<short>(out, 16, -8);
  uint32_t *limits = counting<uint32_t>(out + 16, 16, 100), *least = limits + 16, *negated = limits + 32;
  float *floats = reinterpret_cast<float *>(out + 128);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 16> numbers = simd<short, 16>(in), limit(limits);
    es::min(numbers, limit).copy_to(least), simd<float, 16>(numbers).copy_to(floats);
    es::min(simd<uint32_t, 16>(0u - limit), limit).copy_to(negated);
  });
  for (int i = 0; i < 16; ++i) {
    check::equal("least", i, least[i], i < 8 ? 100 + i : i - 8), check::equal("negated", i, negated[i], 100 + i);
    check::equal("float", i, floats[i], float(uint32_t(i - 8)));
  }
}

template <class T, int Lanes> void store_small(sycl::queue &q, int *out) {
  T *in = counting<T>(out, Lanes), *result = in + 64;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<T, Lanes> values(in), limits(in + 128);
    es::properties hints{es::cache_hint_L1<es::cache_hint::write_back>, es::cache_hint_L2<es::cache_hint::write_back>};
    es::scatter<T, Lanes>(result, simd<uint32_t, Lanes>(0, sizeof(T)), values, values - 3 <= limits, hints);
  });
  for (int i = 0; i < Lanes; ++i) check::equal("stored", i, result[i], T(i - 2) <= 0 ? i + 1 : 0);
}

CASE(padded_comparison__floats) { store_small<float, 24>(q, out); }
CASE(padded_comparison__unsigned) { store_small<uint32_t, 7>(q, out); }

CASE(narrow_counter__two_bits) {
  int *in = counting<int>(out, 16);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values(in);
    for (uint32_t round = 0; round < in[7]; ++round)
      for (uint32_t step = 0; step < (round & 3); ++step) {
        values += 1;
        if (values[0] == 100) break;
      }
    values.copy_to(out + 64);
  });
  for (int i = 0; i < 16; ++i) check::equal("sum", i, out[64 + i], 13 + i);
}

CASE(region_across_rows__of_a_splat) {
  short *halves = counting<short>(out, 2), *result = halves + 64;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> pairs = out[0] + 0x10001;
    simd<short, 16>(pairs.bit_cast_view<short>().select<16, 1>(15)).copy_to(result);
  });
  for (int i = 0; i < 16; ++i) check::equal("half", i, result[i], i % 2 ? 2 : 3);
}

CASE(region_across_rows__of_a_tile) {
  int *in = counting<int>(out, 64, 0);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 64> matrix(in);
    simd<int, 32> tile = matrix.bit_cast_view<int, 8, 8>().select<8, 1, 4, 1>(0, 0);
    simd<int, 16>(tile.select<16, 1>(2)).copy_to(out + 64), matrix.copy_to(out + 128);
  });
  for (int i = 0; i < 16; ++i) check::equal("lane", i, out[64 + i], (i + 2) / 4 * 8 + (i + 2) % 4);
}

CASE(long_shift__plain_and_saturated) {
  int64_t *in = counting<int64_t>(out, 8, -4), *plain = in + 8, *clamped = in + 16;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int64_t, 8> values(in), counts = values + 40;
    es::shl<int64_t>(values, counts).copy_to(plain);
    es::shl<int64_t>(values, simd<int64_t, 8>(62), es::saturation_on).copy_to(clamped);
  });
  for (int i = 0; i < 8; ++i) {
    check::equal("plain", i, plain[i], (i - 4) * (int64_t(1) << (36 + i)));
    check::equal("clamped", i, clamped[i], i < 3 ? INT64_MIN : i > 5 ? INT64_MAX : (i - 4) * (int64_t(1) << 62));
  }
}

CASE(abs_in_logic__bytes) {
  int8_t *in = counting<int8_t>(out, 16, -8);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL { simd<int, 16>(es::abs(simd<int8_t, 16>(in)) & 3).copy_to(out + 64); });
  for (int i = 0; i < 16; ++i) check::equal("bits", i, out[64 + i], std::abs(i - 8) & 3);
}

CASE(dpas_alignment__sixteen_columns) {
  int8_t *a = counting<int8_t>(out, 64), *b = a + 512;
  std::fill_n(b, 512, 1);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    constexpr auto s8 = es::xmx::dpas_argument_type::s8;
    simd<uint32_t, 16> row((uint32_t *)a);
    simd<uint32_t, 128> columns((uint32_t *)b);
    es::xmx::dpas<8, 1, int, uint32_t, uint32_t, s8, s8>(columns, row.select<8, 1>(2).read()).copy_to(out + 512);
    row.copy_to((uint32_t *)a + 32);
  });
  for (int i = 0; i < 16; ++i) check::equal("sum", i, out[512 + i], (9 + 40) * 16);
}

CASE(two_lane_split__scatter) {
  int *in = counting<int>(out, 4);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::properties hints{es::cache_hint_L1<es::cache_hint::write_back>, es::cache_hint_L2<es::cache_hint::write_back>};
    es::scatter<int, 4, 2>(out + 64, simd<uint32_t, 2>(0, 16), block_load<int, 4>(in), hints);
  });
  for (int i = 0; i < 4; ++i) check::equal("element", i, out[64 + i % 2 * 4 + i / 2], 1 + i);
}

CASE(two_lane_split__region) {
  int64_t *in = counting<int64_t>(out, 16);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int64_t, 8> values(in);
    values.select<2, 4>(0) = simd<int64_t, 2>(in + 12);
    values.copy_to(in + 32);
  });
  for (int i = 0; i < 8; ++i) check::equal("lane", i, in[32 + i], i % 4 ? 1 + i : 13 + i / 4);
}

CASE(two_lane_split__variable_offset) {
  int64_t *in = counting<int64_t>(out, 16);
  auto *halves = counting<sycl::half>(out + 128, 2, 70);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int64_t, 8> values(in);
    values.select<2, 1>(in[2]) = es::saturate<int64_t>(simd<sycl::half, 2>(halves));
    values.copy_to(in + 32);
  });
  for (int i = 0; i < 8; ++i) check::equal("lane", i, in[32 + i], i == 3 || i == 4 ? 67 + i : 1 + i);
}

CASE(gathered_operand__dp4a) {
  uint32_t *in = counting<uint32_t>(out, 16, 0x80);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 16> values(in);
    simd<uint32_t, 16> reversed = values.iselect(simd<uint16_t, 16>(~values & 15));
    es::dp4a<uint32_t>(values, reversed, values).copy_to(in + 64);
  });
  for (int i = 0; i < 16; ++i) check::equal("sum", i, in[64 + i], (0x80 + i) * (1 + 0x8F - i));
}

CASE(empty_rgba_mask__scatter) {
  uint32_t *in = counting<uint32_t>(out, 16);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::scatter_rgba<es::rgba_channel_mask::GR>(in, simd<uint32_t, 8>(0, 16), simd<uint32_t, 16>(in + 32), simd_mask<8>(0));
    in[64] = 1;
  });
  for (int i = 0; i < 16; ++i) check::equal("kept", i, in[i], 1 + i);
}

CASE(gathered_operand__bytes) {
  int8_t *in = counting<int8_t>(out, 64, -20);
  float *result = reinterpret_cast<float *>(out + 64);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int8_t, 64> values(in);
    simd<float, 8>(values.iselect(simd<uint16_t, 8>(simd<uint16_t, 8>(0, 3) + in[22]))).copy_to(result);
  });
  for (int i = 0; i < 8; ++i) check::equal("lane", i, result[i], 3 * i - 18);
}

CASE(fused_saturation__merged_halves) {
  auto *in = counting<sycl::half>(out, 19, -18);
  out[100] = 7;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    auto values = es::block_load<sycl::half, 19>(in);
    values = es::merge(values, simd<sycl::half, 19>(simd<uint32_t, 19>(out[100])), values > sycl::half(1));
    es::block_store(in + 32, es::saturate<sycl::half>(values));
  });
  for (int i = 0; i < 19; ++i) check::equal("lane", i, float(in[32 + i]), 1);
}

CASE(branch_on_any__flag) {
  counting<int>(out, 16);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    if ((simd<int, 16>(out) > 100).any()) out[32] = 1;
  });
  check::equal("flag", 0, out[32], 0);
}

CASE(branch_on_any__unless_all) {
  counting<int>(out, 16);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> values(out);
    if (!(values < 100).all()) es::block_store(out + 32, values);
  });
  for (int i = 0; i < 16; ++i) check::equal("untouched", i, out[32 + i], 0);
}

CASE(branch_on_any__last_trip) {
  counting<int>(out, 16, 1);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    for (int trip = 0; trip < 2; ++trip) {
      if (!(simd<int, 16>(out + 16 * trip) > 0).any()) break;
      out[64 + trip] = 7;
    }
  });
  check::equal("first", 0, out[64], 7), check::equal("second", 1, out[65], 0);
}

CASE(masked_bfloat__one_lane) {
  float *in = counting<float>(out, 16, -8);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    auto values = es::block_load<float, 8>(in);
    auto one = es::block_load<float, 1>(in + 12);
    values.select<1, 1>(2).merge(simd<float, 1>(simd<sycl::ext::oneapi::bfloat16, 1>(one)), one < 1.0f);
    es::block_store(in + 32, values);
  });
  for (int i = 0; i < 8; ++i) check::equal("lane", i, in[32 + i], i - 8);
}

template <class T> void floored_differences(sycl::queue &q, int *out) {
  T *in = counting<T>(out, 16, -7);
  for (int i = 0; i < 16; ++i) in[i] += std::numeric_limits<T>::max() / 2;
  in[16] = 5;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<T, 16> values(in), small = in[16], large = in[12];
    simd<T, 16>(es::max(small, values) - values).copy_to(in + 32);
    simd<T, 16>(values - es::min(values, large)).copy_to(in + 48);
    in[64] = in[16] > in[15] ? in[16] - in[15] : 0;
  });
  for (int i = 0; i < 16; ++i)
    check::equal("by max", i, in[32 + i], 0), check::equal("by min", i, in[48 + i], std::max(i - 12, 0));
  check::equal("scalar", 0, in[64], 0);
}

CASE(saturated_difference__dwords) { floored_differences<uint32_t>(q, out); }
CASE(saturated_difference__words) { floored_differences<uint16_t>(q, out); }
CASE(saturated_difference__bytes) { floored_differences<uint8_t>(q, out); }
CASE(saturated_difference__longs) { floored_differences<uint64_t>(q, out); }

CASE(masked_bfloat__old_lanes) {
  float *in = counting<float>(out, 16, 5);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::properties hints{es::cache_hint_L1<es::cache_hint::cached>, es::cache_hint_L2<es::cache_hint::cached>};
    simd_mask<16> first = simd<uint32_t, 16>(0, 1) < 7;
    simd<float, 16> ones = simd<sycl::ext::oneapi::bfloat16, 16>(sycl::ext::oneapi::bfloat16(1.0f));
    es::block_store(in + 32, es::merge(es::gather<float, 16>(in, simd<uint32_t, 16>(0, 4), first, hints), ones, first));
  });
  for (int i = 0; i < 16; ++i) check::equal("lane", i, in[32 + i], i < 7 ? 5 + i : 1);
}

CASE(gathered_operand__minimum) {
  uint16_t *in = counting<uint16_t>(out, 32, 0x7FF8);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint16_t, 16> values(in);
    es::min(simd<uint16_t, 16>(in[12]), values.iselect(simd<uint16_t, 16>(~values & 15))).copy_to(in + 64);
  });
  for (int i = 0; i < 16; ++i) check::equal("least", i, in[64 + i], std::min(in[12], in[~in[i] & 15]));
}

CASE(select_into_region__halves) {
  auto *in = counting<sycl::half>(out, 64);
  out[128] = 1;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<sycl::half, 16> a = block_load<sycl::half, 16>(in), b = block_load<sycl::half, 16>(in + 16);
    if (out[128] % 6) b = a, a = a + b;
    simd<sycl::half, 32> both;
    both.select<16, 1>(0) = a, both.select<16, 1>(16) = b;
    block_store(in + 32, both);
  });
  for (int i = 0; i < 16; ++i) check::equal("chosen", i, float(in[48 + i]), float(in[i]));
}

CASE(widened_abs__lowest) {
  out[3] = INT32_MIN;
  auto *result = reinterpret_cast<int64_t *>(out + 64);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 16> narrow = es::abs(simd<int, 16>(out));
    simd<int64_t, 8>(narrow.select<8, 1>(1).read()).copy_to(result);
  });
  check::equal("narrow at first", 3, result[2] < 0, true);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL { es::abs<int64_t>(simd<int, 16>(out)).copy_to(result); });
  check::equal("wide from the start", 3, result[3] > 0, true);
}

template <int N> void add_with_carry(sycl::queue &q, int *out) {
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int8_t, N> narrow = simd<int, N>(out[0] - 6, 1);
    simd<uint32_t, N> carry, sum = es::addc(carry, simd<uint32_t, N>(narrow), simd<uint32_t, N>(5));
    simd<int, N>(carry * 1000 + sum).copy_to(out + 1);
  });
  for (int i = 0; i < N; ++i) check::equal("sum", i, out[1 + i], i - 1 + (i > 0 && i < 6 ? 1000 : 0));
}

CASE(signed_operand__carry) { add_with_carry<8>(q, out); }
CASE(split_carry__seven) { add_with_carry<7>(q, out); }
CASE(split_carry__many) { add_with_carry<64>(q, out); }

CASE(variable_descriptor__later_lanes) {
  uint32_t *in = counting<uint32_t>(out, 8, 16);
  alone(q, [=](Item it) SYCL_ESIMD_KERNEL {
    simd<uint64_t, 8> addresses = simd<uint64_t, 8>(0, 4) + uint64_t(in);
    simd<uint32_t, 8> found(in + 32), ones = 1;
    found = ex::raw_sends(found, addresses, ones, 0, 0x410058C + (it.get_local_id(0) & 1), 3, 0xF, 2, 1, 1);
    in[64] = in[found[6]] + found[7];
  });
  check::equal("later lane", 0, in[64], 23);
}

CASE(phi_copy_order__single_lanes) {
  uint32_t *in = counting<uint32_t>(out, 8, 4);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 1> a(in), b(in + 4), c(in + 1);
    for (int round = 0; round < 2; ++round) {
      if (!(b[0] & 3)) break;
      a = b, b = c, c = es::shl<uint32_t>(simd<uint32_t, 1>(in + 2), c & 15, es::saturation_on);
    }
    a.copy_to(in + 16), b.copy_to(in + 20), c.copy_to(in + 24);
  });
  check::equal("b", 0, in[20], 8), check::equal("c", 0, in[24], 5);
}

CASE(wide_column__doubles) {
  double *in = counting<double>(out, 24);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<double, 16> matrix(in);
    simd<double, 4> column(in + 16);
    matrix.bit_cast_view<double, 4, 4>().select<4, 1, 1, 1>(0, 0).merge(column, simd<int, 4>(out + 32) < simd<int, 4>(1, 1));
    matrix.copy_to(in + 32);
  });
  for (int i = 0; i < 16; ++i) check::equal("lane", i, in[32 + i], i % 8 ? 1 + i : 17 + i / 4);
}

CASE(masked_bfloat__merge) {
  using bfloat16 = sycl::ext::oneapi::bfloat16;
  bfloat16 *in = counting<bfloat16>(out, 16);
  float *old = counting<float>(out + 16, 16, 100);
  out[40] = 0x0F0F;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<float, 16> values(old);
    values.merge(simd<float, 16>(simd<bfloat16, 16>(in)), es::unpack_mask<16>(out[40]));
    values.copy_to(old);
  });
  for (int i = 0; i < 16; ++i) check::equal("lane", i, old[i], i & 4 ? 100 + i : 1 + i);
}

CASE(atomic_feedback__unused) {
  uint32_t *in = counting<uint32_t>(out, 32);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    es::properties hints{es::cache_hint_L1<es::cache_hint::uncached>, es::cache_hint_L2<es::cache_hint::write_back>};
    simd<uint32_t, 16> steps(in + 16);
    for (int round = 0, end = in[17] - 16; round < end; ++round)
      steps = es::atomic_update<atomic_op::add, uint32_t, 16>(in, simd<uint32_t, 16>(0, 4), steps, hints);
  });
  for (int i = 0; i < 16; ++i) check::equal("sum", i, in[i], 3 * i + 19);
}

CASE(scattered_lane__own) {
  int *in = counting<int>(out, 8);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int, 8> values(in);
    values.iupdate(simd<uint16_t, 8>(7, -1), simd<int, 8>(int(values[7])), values > 3);
    values.copy_to(in);
  });
  for (int i = 0; i < 8; ++i) check::equal("lane", i, in[i], i < 5 ? 8 : 1 + i);
}

template <class T, int N> void zeroed_array(sycl::queue &q, int *out) {
  out[0] = 1, out[1] = 2;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    T array[N] = {};
    array[out[0]] = 7;
    out[2] = array[out[1]], out[3] = array[out[0] * out[0]];
  });
  check::equal("zeroed", 2, out[2], 0), check::equal("written", 1, out[3], 7);
}

CASE(wide_private_access__zeroed_bytes) { zeroed_array<int8_t, 4>(q, out); }
CASE(wide_private_access__zeroed_shorts) { zeroed_array<short, 4>(q, out), zeroed_array<short, 32>(q, out); }

template <int N, int Step> void word_of_bytes(sycl::queue &q, int *out) {
  out[0] = 1;
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    alignas(4) uint8_t bytes[N];
    for (int i = 0; i < N; ++i) bytes[i] = i + out[0];
    uint32_t word;
    __builtin_memcpy(&word, bytes + Step * out[0], 4);
    out[1] = word;
  });
  check::equal("word", Step, out[1], 0x04030201 + 0x01010101 * Step);
}

CASE(wide_private_access__word_of_bytes) { word_of_bytes<16, 4>(q, out); }
CASE(wide_private_access__odd_place) { word_of_bytes<16, 1>(q, out), word_of_bytes<11, 4>(q, out); }

CASE(fused_saturation__constant) {
  uint32_t *in = counting<uint32_t>(out, 4);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<uint32_t, 3> values(in), large({0x80000000, 0x7FFFFFFF, 0xFFFFFFFF});
    values.merge(es::saturate<uint32_t>(large), values > 0);
    values.copy_to(in);
  });
  check::equal("first", 0, in[0], 0x80000000), check::equal("second", 1, in[1], 0x7FFFFFFF);
}

CASE(gathered_operand__two_are_used) {
  int *in = counting<int>(out, 16);
  auto *result = reinterpret_cast<int64_t *>(out + 32);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<int64_t, 16> wide = simd<int, 16>(in).iselect(simd<uint16_t, 16>(simd<int, 16>(in) * 3 & 15));
    simd<int64_t, 2>(wide.select<2, 1>(8)).copy_to(result);
  });
  check::equal("first", 8, result[0], 12), check::equal("second", 9, result[1], 15);
}

CASE(mask_offset__rows_of_doubles) {
  double *in = counting<double>(out, 48);
  alone(q, [=](Item) SYCL_ESIMD_KERNEL {
    simd<double, 24> first(in), second(in + 24);
    second.merge(first.replicate_vs_w_hs<6, 0, 4, 1>(1), simd<int, 24>(0, 1) < 15);
    second.copy_to(in + 64);
  });
  for (int i = 0; i < 24; ++i) check::equal("lane", i, in[64 + i], i < 15 ? 2 + i % 4 : 25 + i);
}
