// Ordinary kernels only: beside ESIMD code, DPC++ gives each of two images a copy of these variables.
#include "../cpu/programs/cases.hpp"
namespace ox = sycl::ext::oneapi::experimental;
using InImage = decltype(ox::properties(ox::device_image_scope));
ox::device_global<int[8], InImage> weights, totals;
constexpr int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

CASE(program_data) {
  for (int i = 0; i < 8; ++i) out[i] = 100 + i;
  q.memcpy(weights, out).wait();
  q.parallel_for(Range(8, 8), [=](Item it) {
     int id = it.get_global_id(0);
     totals[id] += weights[7 - id] * primes[out[id] % 16];
   }).wait();
  q.memcpy(out + 8, totals).wait();
  for (int i = 0; i < 8; ++i) check::equal("total", i, out[8 + i], (107 - i) * primes[(100 + i) % 16]);
}
