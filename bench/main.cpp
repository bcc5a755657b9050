// Times each workload fused and unfused on the default device. A time is wall clock for building
// the expression and evaluating it, over back-to-back calls that end in one synchronisation.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>

#include <benchmark/benchmark.h>

#include "workloads.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using Host = std::vector<std::vector<float>>;

struct Inputs {
  std::string workload;
  Host host;
  Arrays arrays;
};

// Uniform in [0.5, 1.5). Only the latest workload's are kept, to bound memory.
const Inputs& inputs_for(const Workload& workload) {
  static Inputs latest;
  if (latest.workload == workload.name) return latest;
  latest = {workload.name, {}, {}};
  sn::Shape shape = workload.shape;
  if (sn::default_device().is_cpu()) shape[0] /= 4;
  std::mt19937 random(1);
  for (int i = 0; i < workload.inputs; ++i) {
    auto& values = latest.host.emplace_back(static_cast<std::size_t>(sn::zeros(shape).size()));
    for (float& value : values) value = 0.5F + static_cast<float>(random() >> 9) * 0x1p-23F;
    latest.arrays.push_back(sn::from_host(values, shape));
  }
  return latest;
}

Rows row_of(const Host& arrays, std::size_t row, std::size_t rows) {
  Rows picked;
  for (const std::vector<float>& values : arrays) {
    const std::size_t length = values.size() / rows;
    picked.emplace_back(values.data() + row * length, values.data() + (row + 1) * length);
  }
  return picked;
}

// Checks a thousand rows from first to last.
bool agrees_with_reference(const Workload& workload, const Inputs& inputs,
                           const sn::Options& options) {
  const Arrays results = workload.build(inputs.arrays);
  sn::eval(results, options);
  Host outputs;
  for (const sn::Array& result : results) outputs.push_back(result.to_vector<float>());
  const auto rows = static_cast<std::size_t>(inputs.arrays[0].shape(0));
  for (std::size_t probe = 0; probe <= 1000; ++probe) {
    const std::size_t row = (rows - 1) * probe / 1000;
    const Rows wanted = workload.reference(row_of(inputs.host, row, rows));
    const auto close = [](const std::vector<double>& a, const std::vector<double>& b) {
      const double tolerance = 1e-5 / static_cast<double>(a.size());
      return std::ranges::equal(a, b,
                                [&](double x, double y) { return std::abs(x - y) <= tolerance; });
    };
    if (!std::ranges::equal(row_of(outputs, row, rows), wanted, close)) return false;
  }
  return true;
}

void measure(benchmark::State& state, const Workload& workload, const sn::Options& options) {
  const Inputs& inputs = inputs_for(workload);
  const sn::Plan plan = sn::plan(workload.build(inputs.arrays), options);
  for (auto left = state.max_iterations; [[maybe_unused]] auto iteration : state) {
    sn::eval(workload.build(inputs.arrays), options);
    if (--left == 0) sn::synchronize();
  }
  double bytes = 0;
  for (const sn::Step& step : plan.steps())
    bytes += static_cast<double>(step.bytes_read + step.bytes_written);
  state.counters["kernels"] = static_cast<double>(plan.steps().size());
  state.counters["GB"] = {bytes / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}

bool any_wrong = false;

void add(const Workload& workload, bool fuse) {
  const auto run = [workload, options = sn::Options{.fuse = fuse},
                    checked = false](benchmark::State& state) mutable {
    // The check also compiles the kernels, which keeps that out of the timing.
    checked = checked || agrees_with_reference(workload, inputs_for(workload), options);
    any_wrong = any_wrong || !checked;
    if (!checked) return state.SkipWithError("the result is wrong");
    measure(state, workload, options);
  };
  benchmark::RegisterBenchmark((workload.name + (fuse ? "/fused" : "/unfused")).c_str(), run)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("device", sn::device_name(sn::default_device()));
  for (const bench::Workload& workload : bench::workloads()) {
    bench::add(workload, true);
    bench::add(workload, false);
  }
  benchmark::RunSpecifiedBenchmarks();
  return bench::any_wrong ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
