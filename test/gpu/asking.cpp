// Usage: asking [SIZE normal|large|slm|ordinary|stated]...
// Prints what the device says of itself, or whether it accepts a group, or SLM, of each size.
#include <iostream>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>
namespace es = sycl::ext::intel::esimd;
namespace ox = sycl::ext::oneapi::experimental;
namespace info = sycl::info::device;

struct Meeting {
  int *out;
  void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL {
    es::barrier();
    out[item.get_local_id(0)] = 1;
  }
};

struct Roomy : Meeting {
  auto get(ox::properties_tag) const { return ox::properties{sycl::ext::intel::experimental::grf_size<256>}; }
};

// A reduction, which takes its group size from the device, and then the largest group with all of the SLM.
void use_stated_limits(sycl::queue &queue, size_t size) {
  int *sum = sycl::malloc_shared<int>(1, queue);
  *sum = 0;
  queue.parallel_for(sycl::range(size), sycl::reduction(sum, sycl::plus<>()), [](auto, auto &part) { part += 1; }).wait();
  size_t group = queue.get_device().get_info<info::max_work_group_size>();
  size_t last = queue.get_device().get_info<info::local_mem_size>() - 1;
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<char> shared(last + 1, handler);
    handler.parallel_for(sycl::nd_range<1>(group, group), [=](sycl::nd_item<1> item) {
      if (item.get_local_id(0) == group - 1) shared[last] = 1;
      sycl::group_barrier(item.get_group());
      if (item.get_local_id(0) == 0) *sum += shared[last];
    });
  }).wait();
  std::cout << "sum " << *sum << ' ';
}

void launch(sycl::queue &queue, size_t size, const std::string &how) {
  if (how == "stated") return use_stated_limits(queue, size);
  int *out = sycl::malloc_device<int>(4096, queue);
  queue.submit([&](sycl::handler &handler) {
    if (how == "large") return handler.parallel_for(sycl::nd_range<1>(size, size), Roomy{{out}});
    if (how == "ordinary")
      return handler.parallel_for(sycl::nd_range<1>(size, size), 
          [=](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(32)]] { out[0] = 1; });
    if (how != "slm") return handler.parallel_for(sycl::nd_range<1>(size, size), Meeting{out});
    sycl::local_accessor<char> shared(size, handler);
    handler.parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL { out[0] = shared[out[1]]; });
  }).wait_and_throw();
}

int main(int count, char **words) {
  sycl::queue queue{sycl::gpu_selector_v};
  sycl::device device = queue.get_device();
  if (count == 1) {
    std::cout << "architecture " << std::hex << uint64_t(device.get_info<ox::info::device::architecture>()) << std::dec
              << "\nSLM " << device.get_info<info::local_mem_size>() << "\nfp64 " << device.has(sycl::aspect::fp64)
              << "\ngroup " << device.get_info<info::max_work_group_size>() << "\nsub-groups";
    for (size_t size : device.get_info<info::sub_group_sizes>()) std::cout << ' ' << size;
    std::cout << '\n';
  }
  for (int n = 1; n + 1 < count; n += 2) try {
      std::cout << words[n] << ' ' << words[n + 1] << ": ";
      launch(queue, std::stoi(words[n]), words[n + 1]);
      std::cout << "accepted" << std::endl;
    } catch (const sycl::exception &error) {
      std::cout << "rejected " << error.code().value() << std::endl;
    }
}
