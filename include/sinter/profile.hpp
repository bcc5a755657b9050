// Timing plans and pipelines.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <vector>

#include <sinter/inspect.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// A step, and the median of its times.
struct TimedStep : Step {
  double seconds = 0;
};

/// How long each step of a plan takes.
struct Profile {
  Device device = Device::cpu();
  double bandwidth = 0;  ///< Bytes a second: a GPU's rated peak, or the CPU's measured copy rate.
  std::vector<TimedStep> steps = {};
};

/// Writes a table of the steps, with their GB/s and their share of the bandwidth.
std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// Times each step that `eval` would run, and prints the table. The arrays stay pending.
Profile profile(const std::vector<Array>& arrays, const Options& options = {});
/// The same, printing to `out`.
Profile profile(const std::vector<Array>& arrays, const Options& options, std::ostream& out);

/// What one run of a pipeline takes.
struct PipelineCost {
  double seconds = 0;  ///< The median, by the wall clock, with building the graph.
  std::int64_t launches = 0;
  std::int64_t bytes_moved = 0;  ///< Read and written by all the steps.
  std::int64_t peak_bytes = 0;   ///< The most memory in use, beyond what was before.
};

/// A pipeline with fusion and without.
struct FusionComparison {
  PipelineCost fused = {};
  PipelineCost unfused = {};
  double largest_difference = 0;  ///< Between the results; infinite where only one is NaN.
};

/// Writes the two side by side.
std::ostream& operator<<(std::ostream& out, const FusionComparison& comparison);

/// Builds a graph afresh each time that it is called, and returns its results.
class Pipeline {
 public:
  /// From a function that returns one array, or a vector of them.
  template <std::invocable F>
  Pipeline(F build) : build_([build]() mutable { return std::vector<Array>{build()}; }) {}

  /// Calls the function.
  std::vector<Array> operator()() const { return build_(); }

 private:
  std::function<std::vector<Array>()> build_;
};

/// Runs a pipeline several times, fused and unfused, and prints the table. Any `eval` inside it is
/// fused or unfused along with the rest.
FusionComparison compare_fusion(const Pipeline& pipeline, const Options& options = {});
/// The same, printing to `out`.
FusionComparison compare_fusion(const Pipeline& pipeline, const Options& options,
                                std::ostream& out);

}  // namespace sinter
#pragma GCC visibility pop
