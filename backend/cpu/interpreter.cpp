#include "backend/cpu/interpreter.hpp"

#include <algorithm>
#include <exception>
#include <span>

#include <omp.h>

#include "backend/cpu/scratch.hpp"
#include "backend/cpu/streaming.hpp"
#include "backend/cpu/worker.hpp"
#include "backend/forks.hpp"

namespace sinter::cpu {
namespace {

using graph::ceil_div;
using passes::CpuSchedule;

constexpr std::int64_t work_for_a_thread = 100000;  // In instructions times elements.

// How many threads the kernel could keep busy.
std::int64_t threads_worth(const passes::Kernel& kernel) {
  return kernel.rows() * kernel.row_length() / (work_for_a_thread / std::ssize(kernel.code) + 1);
}

void run(const Job& job, int most_threads) {
  const CpuSchedule& schedule = job.schedule;
  const std::int64_t rows = job.rows;
  const std::int64_t blocks = ceil_div(rows, schedule.tile_rows);
  const std::int64_t tasks = blocks * schedule.splits;
  const int threads = static_cast<int>(std::clamp<std::int64_t>(
      std::min(threads_worth(job.kernel), tasks), 1, job.scatters ? 1 : most_threads));

  // Allocated out here, since an exception cannot leave a parallel region.
  std::vector<Worker> workers;
  workers.reserve(static_cast<std::size_t>(threads));
  while (std::ssize(workers) < threads) workers.emplace_back(job);
  const auto rows_of = [&](std::int64_t block) {
    const std::int64_t first = block * schedule.tile_rows;
    return Span{first, std::min(schedule.tile_rows, rows - first)};
  };
  const auto in_parallel = [&](std::int64_t count, auto&& body) {
#pragma omp parallel num_threads(backend::team_size(threads))
    {
      Worker& worker = workers[static_cast<std::size_t>(omp_get_thread_num())];
#pragma omp for schedule(static) nowait
      for (std::int64_t i = 0; i < count; ++i) body(worker, i);
      finish_streaming();
    }
  };

  if (schedule.splits == 1) {
    return in_parallel(
        blocks, [&](Worker& worker, std::int64_t block) { worker.run_rows(rows_of(block)); });
  }
  const Scratch parts(tasks * job.all_states_bytes());
  const std::int64_t part_length = ceil_div(job.row_length, schedule.splits);
  in_parallel(tasks, [&](Worker& worker, std::int64_t task) {
    const std::int64_t first = task % schedule.splits * part_length;
    worker.run_part(rows_of(task / schedule.splits),
                    {first, std::min(part_length, job.row_length - first)},
                    parts.at(task * job.all_states_bytes()));
  });
  in_parallel(blocks, [&](Worker& worker, std::int64_t block) {
    worker.join_parts(rows_of(block), parts.at(block * schedule.splits * job.all_states_bytes()));
  });
}

struct Part {
  const passes::Kernel& kernel;
  const CpuSchedule& schedule;
  std::shared_ptr<const TileProgram> program;

  void start(const backend::Bindings& memory, int most_threads) const {
    run(Job(kernel, *program, schedule, memory), most_threads);
  }
};

void run_on_a_thread_each(std::span<const Part> parts, const backend::Bindings& memory) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(backend::team_size(omp_get_max_threads()))
  for (const Part& part : parts) {
    try {
      part.start(memory, 1);
    } catch (...) {
#pragma omp critical(sinter_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

backend::Launch prepare_kernels(passes::Launch steps) {
  std::vector<Part> parts;
  std::int64_t work = 0;
  for (const passes::Step& step : steps) {
    const auto& [kernel, any_schedule] = std::get<passes::KernelStep>(step.work);
    const auto& schedule = std::get<CpuSchedule>(any_schedule);
    parts.push_back({kernel, schedule, compile(kernel, schedule.hold_rows)});
    if (steps.size() > 1) work += kernel.rows() * kernel.row_length() * std::ssize(kernel.code);
  }
  return [parts = std::move(parts), work](const backend::Bindings& memory) {
    const int threads = omp_get_max_threads();
    if (std::ssize(parts) >= threads && work >= 2 * work_for_a_thread)
      return run_on_a_thread_each(parts, memory);
    for (const Part& part : parts) part.start(memory, threads);
  };
}

}  // namespace sinter::cpu
