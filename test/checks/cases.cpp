// Faulty kernels and their corrected twins. Usage: cases faulty|fixed [CASE...]
#include "cases/buffers.hpp"
#ifndef ONLY_BUFFERS
#include "cases/host.hpp"
#include "cases/numbers.hpp"
#include "cases/ordinary.hpp"
#include "cases/pointers.hpp"
#include "cases/races.hpp"
#include "cases/shapes.hpp"
#include "cases/slm.hpp"
#include "cases/undefined.hpp"
#endif

int main(int argc, char **argv) {
  bool faulty = argv[1] == std::string("faulty");
  std::set<std::string> chosen(argv + 2, argv + argc);
  sycl::queue queue{sycl::property::queue::in_order{}};
  for (const Case &item : cases)
    if (chosen.empty() || chosen.count(item.name)) {
      Bench bench{queue};
      (faulty ? item.faulty : item.fixed)(bench);
    }
  std::puts("finished");
}
