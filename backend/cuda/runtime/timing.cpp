#include "backend/cuda/runtime/timing.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace sinter::cuda {
namespace {

constexpr std::size_t launches_at_once = 32;

// Holds the stream while the host queues the work, or a brief step's time would be the host's.
void give_the_host_a_start(void* /*unused*/) {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

std::vector<double> time_launches(Queue& queue, std::span<const backend::Command> launches,
                                  const backend::Bindings& memory) {
  const ContextScope scope(queue.context());
  std::vector<Event> marks;
  while (marks.size() <= std::min(launches.size(), launches_at_once))
    marks.push_back(make_event(CU_EVENT_DEFAULT));
  CUstream stream = queue.join();

  std::vector<double> seconds;
  while (!launches.empty()) {
    const std::size_t count = std::min(launches.size(), launches_at_once);
    check(driver().cuLaunchHostFunc(stream, give_the_host_a_start, nullptr), "holding the GPU");
    for (std::size_t i = 0; i <= count; ++i) {
      check(driver().cuEventRecord(marks[i].get(), stream), "timing a step");
      if (i < count) launches[i](memory);
    }
    check(driver().cuStreamSynchronize(stream), "waiting for the GPU");
    for (std::size_t i = 0; i < count; ++i) {
      float milliseconds = 0;
      check(driver().cuEventElapsedTime(&milliseconds, marks[i].get(), marks[i + 1].get()),
            "timing a step");
      seconds.push_back(milliseconds / 1000.0);
    }
    launches = launches.subspan(count);
  }
  return seconds;
}

}  // namespace sinter::cuda
