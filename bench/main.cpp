// Times each workload fused and unfused on the default device. A time is wall clock for building
// the expression and evaluating it, over back-to-back calls that end in one synchronisation.
#include <algorithm>
#include <iostream>
#include <string>

#include <benchmark/benchmark.h>

#include <sinter/inspect.hpp>

#include "hardware.hpp"
#include "progress.hpp"
#include "workloads.hpp"

namespace sn = sinter;

namespace bench {
namespace {

// A workload with its options, checked and ready to time.
struct Trial {
  std::string name;
  Problem problem;
  std::vector<sn::Step> steps;
  std::string failure;
};

bool any_failed = false;

// The check also compiles the kernels, which keeps that out of the timing.
void check_results(const Problem& problem, const sn::Options& options) {
  const Arrays results = problem.build(problem.inputs);
  sn::eval(results, options);
  for (std::size_t i = 0; i < problem.references.size(); ++i)
    check(results.at(i), problem.references[i], problem.tolerance);
}

void prepare(Trial& trial, const Workload& workload) {
  // Each form has its own inputs, so that the other's results, left in memory, cannot pass for its.
  InputSource source(workload.options.fuse ? 1 : 2);
  trial.problem = workload.set_up(source);
  check_results(trial.problem, workload.options);
  trial.steps = sn::plan(trial.problem.build(trial.problem.inputs), workload.options).steps();
}

void measure(benchmark::State& state, const Problem& problem, const sn::Options& options) {
  sn::synchronize();
  for (auto left = state.max_iterations; [[maybe_unused]] auto iteration : state) {
    sn::eval(problem.build(problem.timed_inputs), options);
    if (--left == 0) sn::synchronize();
  }
}

void describe(benchmark::State& state, const Trial& trial) {
  double moved = 0;
  for (const sn::Step& step : trial.steps)
    moved += static_cast<double>(step.bytes_read + step.bytes_written);
  double elements = 0;
  for (const sn::Array& input : trial.problem.inputs) elements += static_cast<double>(input.size());
  state.counters["kernels"] = static_cast<double>(trial.steps.size());
  state.counters["GB"] = {moved / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["elements"] = elements;
  if (std::ranges::count(trial.steps, sn::StepKind::dnn, &sn::Step::kind) > 0)
    state.SetLabel("cuDNN");
}

void run(benchmark::State& state, const Workload& workload, Progress* progress) {
  const Progress::Step shown = progress->begin(workload.name);
  static Trial latest;  // Only one is kept, to bound memory.
  try {
    if (latest.name != workload.name) {
      latest = {workload.name, {}, {}, {}};
      prepare(latest, workload);
    }
    if (latest.failure.empty()) measure(state, latest.problem, workload.options);
  } catch (const std::exception& error) {
    latest.failure = error.what();
  }
  if (latest.failure.empty()) return describe(state, latest);
  any_failed = true;
  state.SkipWithError(latest.failure.c_str());
}

void add(Workload workload, bool fuse, Progress& progress) {
  workload.name += fuse ? "/fused" : "/unfused";
  workload.options.fuse = fuse;
  progress.expect(workload.name);
  benchmark::RegisterBenchmark(workload.name.c_str(), run, workload, &progress)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

void add_context(sn::Device device) {
  benchmark::AddCustomContext("sinter", SINTER_VERSION);
  benchmark::AddCustomContext("device", sn::to_string(device));
  benchmark::AddCustomContext("device_name", sn::device_name(device));
  benchmark::AddCustomContext("copy_gb_per_s", std::to_string(copy_rate(device) / 1e9));
  if (const auto seconds = bare_launch_seconds(device))
    benchmark::AddCustomContext("bare_launch_us", std::to_string(*seconds * 1e6));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  bench::add_context(sn::default_device());
  bench::Progress progress(benchmark::GetBenchmarkFilter());
  for (const bench::Workload& workload : bench::workloads()) {
    bench::add(workload, true, progress);
    bench::add(workload, false, progress);
  }
  benchmark::RunSpecifiedBenchmarks();
  return bench::any_failed ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
