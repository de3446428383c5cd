#include "saxpy.hpp"

#include <cstdio>
#include <numeric>

int main() {
  std::vector<float> x(1003), y(x.size(), 1);
  std::iota(x.begin(), x.end(), 0);
  saxpy(2, x, y);
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (y[i] != 2 * x[i] + 1) {
      std::printf("FAIL: y[%zu] is %g\n", i, y[i]);
      return 1;
    }
  }
  std::puts("PASS");
}
