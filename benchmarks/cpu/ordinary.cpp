// Usage: ordinary NAME RUNS
// Runs one ordinary kernel, checks it against the host, and prints the seconds of the fastest run.
#include <chrono>
#include <cmath>
#include <iostream>
#include <numeric>
#include <sycl/sycl.hpp>

constexpr int side = 1024, elements = side * side, tile = 16, matrix = 384, bins = 256;
using Floats = sycl::local_accessor<float>;

void stencil(sycl::handler &commands, const float *in, float *out) {
  commands.parallel_for(sycl::nd_range<2>({side, side}, {8, 32}), [=](sycl::nd_item<2> it) {
    int y = it.get_global_id(0), x = it.get_global_id(1), i = y * side + x;
    bool is_inside = x > 0 && y > 0 && x < side - 1 && y < side - 1;
    out[i] = is_inside ? 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]) : 0;
  });
}

void product(sycl::handler &commands, const float *in, float *out) {
  Floats left(tile * tile, commands), right(tile * tile, commands);
  const float *other = in + matrix * matrix;
  commands.parallel_for(sycl::nd_range<2>({matrix, matrix}, {tile, tile}), [=](sycl::nd_item<2> it) {
    int row = it.get_global_id(0), column = it.get_global_id(1), y = it.get_local_id(0), x = it.get_local_id(1);
    float sum = 0;
    for (int start = 0; start < matrix; start += tile) {
      left[y * tile + x] = in[row * matrix + start + x];
      right[y * tile + x] = other[(start + y) * matrix + column];
      sycl::group_barrier(it.get_group());
      for (int k = 0; k < tile; ++k) sum += left[y * tile + k] * right[k * tile + x];
      sycl::group_barrier(it.get_group());
    }
    out[row * matrix + column] = sum;
  });
}

void softmax(sycl::handler &commands, const float *in, float *out) {
  commands.parallel_for(sycl::nd_range<1>(side * 128, 128), [=](sycl::nd_item<1> it) {
    int first = it.get_group(0) * side + it.get_local_id(0), end = (it.get_group(0) + 1) * side;
    float top = -INFINITY, sum = 0;
    for (int i = first; i < end; i += 128) top = sycl::fmax(top, in[i]);
    top = sycl::reduce_over_group(it.get_group(), top, sycl::maximum<>());
    for (int i = first; i < end; i += 128) sum += out[i] = sycl::exp(in[i] - top);
    sum = sycl::reduce_over_group(it.get_group(), sum, sycl::plus<>());
    for (int i = first; i < end; i += 128) out[i] /= sum;
  });
}

void histogram(sycl::handler &commands, const float *in, float *out) {
  sycl::local_accessor<int> counts(bins, commands);
  commands.parallel_for(sycl::nd_range<1>(elements / 16, bins), [=](sycl::nd_item<1> it) {
    using sycl::memory_order, sycl::memory_scope;
    int me = it.get_local_id(0);
    counts[me] = 0;
    sycl::group_barrier(it.get_group());
    for (int i = it.get_global_id(0); i < elements; i += elements / 16)
      sycl::atomic_ref<int, memory_order::relaxed, memory_scope::work_group>(counts[int(in[i] * bins)])++;
    sycl::group_barrier(it.get_group());
    sycl::atomic_ref<int, memory_order::relaxed, memory_scope::device>(reinterpret_cast<int *>(out)[me]) += counts[me];
  });
}

bool is_right(const std::string &name, const float *in, const float *out) {
  auto is_near = [](float found, float wanted) { return std::fabs(found - wanted) < 1e-3f * wanted; };
  int i = side + 1;
  if (name == "stencil") return is_near(out[i], 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[1] + in[i + side]));
  if (name == "softmax") return is_near(std::accumulate(out, out + side, 0.f), 1);
  if (name == "histogram") return std::accumulate((const int *)out, (const int *)out + bins, 0) == elements;
  float sum = 0;
  for (int k = 0; k < matrix; ++k) sum += in[k] * in[(matrix + k) * matrix];
  return is_near(*out, sum);
}

int main(int, char **arguments) {
  std::string name = arguments[1];
  auto launch = name == "stencil" ? stencil : name == "product" ? product : name == "softmax" ? softmax : histogram;
  sycl::queue queue;
  float *in = sycl::malloc_shared<float>(elements, queue), *out = sycl::malloc_shared<float>(elements, queue);
  for (uint32_t i = 0; i < elements; ++i) in[i] = (i * 2654435761u >> 8) / float(1 << 24);
  double best = INFINITY;
  for (int run = 0, runs = std::stoi(arguments[2]); run <= runs; ++run) {
    queue.memset(out, 0, bins * sizeof(int)).wait();
    auto start = std::chrono::steady_clock::now();
    queue.submit([&](sycl::handler &commands) { launch(commands, in, out); }).wait();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::cout << best << "\n";
  return !is_right(name, in, out);
}
