// Scales each row of a matrix by its own factor, and checks the result.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
#include <vector>

using sycl::ext::intel::esimd::simd;

class Scale;

int main() {
  constexpr unsigned rows = 64, columns = 16;
  const float bias = 0.5f;
  sycl::queue queue{sycl::gpu_selector_v};
  std::vector<float> matrix(rows * columns);
  float *factors = sycl::malloc_shared<float>(rows, queue);
  for (unsigned i = 0; i < matrix.size(); ++i)
    matrix[i] = i, factors[i / columns] = i / columns;

  {
    sycl::buffer buffer{matrix};
    queue.submit([&](sycl::handler &commands) {
      sycl::accessor data{buffer, commands};
      commands.parallel_for<Scale>(sycl::nd_range<1>(rows, 8), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        unsigned row = item.get_global_id(0), offset = row * columns * sizeof(float);
        simd<float, columns> values(data, offset);
        values = values * factors[row] + bias;
        values.copy_to(data, offset);
      });
    });
  }

  unsigned wrong = 0;
  for (unsigned i = 0; i < matrix.size(); ++i)
    wrong += matrix[i] != i * factors[i / columns] + bias;
  sycl::free(factors, queue);
  std::printf("%s on %s\n", wrong ? "FAIL" : "PASS", queue.get_device().get_info<sycl::info::device::name>().c_str());
  return wrong != 0;
}
