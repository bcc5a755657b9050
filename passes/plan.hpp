#pragma once

#include <span>
#include <string>
#include <variant>

#include <sinter/eval.hpp>

#include "passes/alias.hpp"
#include "passes/gpu/schedule.hpp"
#include "passes/reason.hpp"
#include "passes/schedule.hpp"
#include "passes/sort_step.hpp"

namespace sinter::passes {

struct KernelStep {
  Kernel kernel;
  std::variant<CpuSchedule, GpuSchedule> schedule;
};

/// `c = a × b` for each of `batch` pairs of an `m × k` and a `k × n` matrix. `c` is row-major.
struct GemmStep {
  DType dtype;
  std::int64_t batch, m, n, k;
  Matrices a, b;
  ValueId c;
};

/// Batch normalisation of row-major `(outer, channels, inner)` elements.
struct BatchNormStep {
  DType dtype;
  std::int64_t outer, channels, inner;
  double eps;
  Alias x, gamma, beta;
  ValueId y, mean, inv_std;
};

/// A block of memory that a plan uses.
enum class SlotId : std::uint32_t {};

struct Slot {
  std::int64_t bytes = 0;
  std::optional<InputId> input = {};  ///< The input that supplies it; otherwise it is allocated.
};

struct Step {
  std::variant<KernelStep, GemmStep, BatchNormStep, SortStep> work;
  std::string name = {};
  std::vector<ValueId> computed = {};
  std::vector<ValueId> reads = {};
  std::vector<ValueId> writes = {};
  std::optional<ValueId> overwrites = {};  ///< The read whose memory its one write changes in part.
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  std::int64_t workspace_bytes = 0;
  std::optional<SlotId> workspace = {};
  bool joins_previous = false;  ///< The two are kernels that run at once, in one launch.
};

/// Steps that start together.
using Launch = std::span<const Step>;

/// What the parameters of one launch can hold.
inline constexpr std::int64_t most_argument_bytes = 30000;

/// Everything needed to evaluate a program, but for the memory itself.
struct Plan {
  Program program;  ///< After the passes.
  PerValue<Reason> reasons;
  std::vector<Step> steps = {};
  std::vector<Alias> outputs = {};
  Table<SlotId, Slot> slots = {};  ///< The inputs come first, in order.
  PerValue<SlotId> slot_of = {};   ///< For inputs and the values that steps write.
};

/// The steps, launch by launch.
std::vector<Launch> launches(const Plan& plan);

/// Runs all the passes.
Plan make_plan(Program program, const Options& options, const Hardware& hardware);

}  // namespace sinter::passes
