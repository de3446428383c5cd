// Usage: library KERNEL [SIZE LAUNCHES]
// Kernels like those of a library for language models. Runs and checks one, and prints its fastest launch's seconds.
#include "attention.hpp"
#include "gemm.hpp"
#include "gemv.hpp"
#include "sort.hpp"
#include <iostream>
#include <map>

#define KERNEL(...) {#__VA_ARGS__, __VA_ARGS__::run}
#define ATTENTION(head, keys) \
  KERNEL(Attention<head, keys, 1, false>), KERNEL(Attention<head, keys, 1, true>), \
  KERNEL(Attention<head, keys, 4, false>), KERNEL(Attention<head, keys, 4, true>)
#define GEMV(bits, span) \
  KERNEL(Gemv<bits, span, 1, 4>), KERNEL(Gemv<bits, span, 2, 4>), KERNEL(Gemv<bits, span, 4, 2>), KERNEL(Gemv<bits, span, 4, 8>)

const std::map<std::string, bool (*)(Bench &)> kernels = {
    KERNEL(Gemm<1, 1>), KERNEL(Gemm<2, 2>), KERNEL(Gemm<2, 4>), KERNEL(Gemm<4, 1>), KERNEL(Gemm<4, 2>), KERNEL(Gemm<4, 4>),
    ATTENTION(32, 16), ATTENTION(32, 32), ATTENTION(64, 16), ATTENTION(64, 32), ATTENTION(128, 8), ATTENTION(128, 16),
    GEMV(2, 64), GEMV(2, 128), GEMV(4, 64), GEMV(4, 128), GEMV(8, 64), GEMV(8, 128),
    KERNEL(Sort<uint32_t, 64>), KERNEL(Sort<uint32_t, 128>), KERNEL(Sort<uint32_t, 256>), KERNEL(Sort<uint32_t, 512>),
    KERNEL(Sort<uint16_t, 128>), KERNEL(Sort<uint16_t, 256>),
};

int main(int count, char **words) {
  Bench bench;
  if (count == 4) bench.size = std::stoi(words[2]), bench.launches = std::stoi(words[3]);
  if (!kernels.at(words[1])(bench)) return std::cerr << "wrong results\n", 1;
  std::cout << bench.fastest << '\n';
}
