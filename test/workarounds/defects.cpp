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
