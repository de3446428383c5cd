// Carries out the scripts of host_programs.py. Usage: host_script FILE...
// A script has a part for each thread. Region r holds `slope * i + start` at index i, for two numbers that the
// script knows, so each read is judged.
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
#include <thread>
#include <unistd.h>

namespace esimd = sycl::ext::intel::esimd;
namespace experimental = sycl::ext::oneapi::experimental;
using Events = std::vector<sycl::event>;

static std::atomic<int> wrong;

template <bool InGraph> class Step;

template <bool InGraph = false>
static sycl::event launch(sycl::queue &queue, const Events &after, unsigned *to, unsigned *from, size_t count) {
  return queue.parallel_for<Step<InGraph>>(
      sycl::nd_range<1>(count / 16, 1), after, [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        size_t at = 16 * item.get_global_id(0);
        esimd::block_store<unsigned, 16>(to + at, esimd::block_load<unsigned, 16>(from + at) * 3 + 1);
      });
}

struct Thread {
  sycl::queue queues[3];
  size_t count = 0;
  std::map<int, unsigned *> regions;
  std::map<int, sycl::event> events;
  std::map<int, std::vector<unsigned>> staged;
  std::vector<experimental::command_graph<experimental::graph_state::executable>> graphs;

  std::vector<unsigned> values(unsigned slope, unsigned start) {
    std::vector<unsigned> all(count);
    for (size_t i = 0; i < count; i++) all[i] = slope * i + start;
    return all;
  }

  void judge(const unsigned *found, unsigned slope, unsigned start) {
    wrong += !std::equal(found, found + count, values(slope, start).begin());
  }

  void through_file(void *to, const void *from) {
    FILE *file = std::tmpfile();
    wrong += write(fileno(file), from, 4 * count) != ssize_t(4 * count);
    wrong += pread(fileno(file), to, 4 * count, 0) != ssize_t(4 * count);
    std::fclose(file);
  }

  sycl::event graph(sycl::queue &queue, const Events &after, unsigned *to, unsigned *from, unsigned start) {
    static std::mutex one_at_a_time; // DPC++ sets the arguments of a graph's kernels without their lock
    std::lock_guard held{one_at_a_time};
    sycl::queue recorder{queue.get_context(), queue.get_device()};
    experimental::command_graph nodes{queue.get_context(), queue.get_device()};
    nodes.begin_recording(recorder);
    auto first = from ? recorder.memcpy(to, from, 4 * count) : recorder.memset(to, start & 255, 4 * count);
    launch<true>(recorder, {first}, to, to, count);
    nodes.end_recording();
    return queue.ext_oneapi_graph(graphs.emplace_back(nodes.finalize()), after);
  }

  void through_buffer(sycl::queue &queue, unsigned slope, unsigned start) {
    std::vector<unsigned> all = values(slope, start);
    sycl::buffer<unsigned> buffer{all.begin(), all.end()};
    queue.submit([&](sycl::handler &handler) {
      sycl::accessor data{buffer, handler};
      handler.parallel_for<class OnBuffer>(
          sycl::nd_range<1>(count / 16, 1), [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
            unsigned at = 64 * item.get_global_id(0);
            esimd::block_store<unsigned, 16>(data, at, esimd::block_load<unsigned, 16>(data, at) + 1);
          });
    });
    judge(&sycl::host_accessor{buffer}[0], slope, start + 1);
  }

  void step(const std::string &line) {
    std::istringstream words(line);
    std::string what;
    int number, which, target, source;
    unsigned slope, start;
    words >> what >> number >> which >> target >> source >> slope >> start;
    Events after;
    for (int earlier; words >> earlier;) after.push_back(events.at(earlier));
    sycl::queue &queue = queues[which];
    unsigned *to = regions[target], *from = regions[source];
    auto kind = what == "device" ? sycl::usm::alloc::device
                : what == "host" ? sycl::usm::alloc::host
                                 : sycl::usm::alloc::shared;
    if (what == "size") count = start;
    else if (what == "device" || what == "host" || what == "shared") {
      regions[target] = sycl::malloc<unsigned>(count * (1 + (source >= 0)), queue, kind);
      if (source >= 0) regions[source] = regions[target] + count;
    } else if (what == "free") sycl::free(to, queue);
    else if (what == "launch") events[number] = launch(queue, after, to, from, count);
    else if (what == "ordinary")
      events[number] = queue.parallel_for<class Ordinary>(sycl::range<1>(count), after,
                                                          [=](sycl::id<1> i) { to[i] = from[i] * 3 + 1; });
    else if (what == "copy") events[number] = queue.memcpy(to, from, 4 * count, after);
    else if (what == "fill") events[number] = queue.fill(to, start, count, after);
    else if (what == "upload")
      events[number] = queue.memcpy(to, (staged[number] = values(slope, start)).data(), 4 * count, after);
    else if (what == "graph") events[number] = graph(queue, after, to, from, start);
    else if (what == "wait") sycl::event::wait(after);
    else if (what == "poll")
      while (after[0].get_info<sycl::info::event::command_execution_status>() !=
             sycl::info::event_command_status::complete)
        std::this_thread::yield();
    else if (what == "finish") queue.wait();
    else if (what == "unstage") staged.erase(start);
    else if (what == "read") judge(from, slope, start);
    else if (what == "write") std::copy_n(values(slope, start).begin(), count, to);
    else if (what == "load") through_file(to, values(slope, start).data());
    else if (what == "buffer") through_buffer(queue, slope, start);
    else if (what == "save" || what == "download") {
      std::vector<unsigned> copy(count);
      what == "save" ? through_file(copy.data(), from) : queue.memcpy(copy.data(), from, 4 * count, after).wait();
      judge(copy.data(), slope, start);
    } else wrong++;
  }
};

int main(int count, char **files) {
  sycl::queue first;
  auto run = [&](std::vector<std::string> lines) {
    auto queue = [&](sycl::property_list properties) {
      return sycl::queue{first.get_context(), first.get_device(), properties};
    };
    Thread own{{queue({sycl::property::queue::in_order{}}), queue({}), queue({})}};
    for (const std::string &line : lines) own.step(line);
    for (sycl::queue &each : own.queues) each.wait();
  };
  for (int n = 1; n < count; n++) {
    std::vector<std::vector<std::string>> parts;
    std::ifstream script(files[n]);
    for (std::string line; std::getline(script, line);)
      line == "thread" ? void(parts.emplace_back()) : parts.back().push_back(line);
    std::vector<std::thread> threads;
    for (auto &part : parts) threads.emplace_back(run, part);
    for (std::thread &thread : threads) thread.join();
    std::puts(wrong.exchange(0) ? "FAIL" : "PASS");
  }
}
