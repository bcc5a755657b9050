#pragma once

#include <set>
#include <span>
#include <string>
#include <variant>

#include <sinter/eval.hpp>

#include "passes/alias.hpp"
#include "passes/gemm_step.hpp"
#include "passes/gpu/schedule.hpp"
#include "passes/kron_step.hpp"
#include "passes/layer_step.hpp"
#include "passes/reason.hpp"
#include "passes/schedule.hpp"
#include "passes/sort_step.hpp"

namespace sinter::passes {

struct KernelStep {
  Kernel kernel;
  std::variant<CpuSchedule, GpuSchedule> schedule;
};

/// A block of memory that a plan uses.
enum class SlotId : std::uint32_t {};

struct Slot {
  std::int64_t bytes = 0;
  std::optional<InputId> input = {};  ///< The input that supplies it; otherwise it is allocated.
};

struct Step {
  std::variant<KernelStep, GemmStep, KronStep, LayerStep, SortStep> work;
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

  /// Whether a library does the work, as opposed to code of ours.
  bool calls_library() const;
};

/// Steps that start together.
using Launch = std::span<const Step>;

/// What the parameters of one launch can hold.
inline constexpr std::int64_t most_argument_bytes = 30000;

/// Everything needed to evaluate a program, but for the memory itself.
struct Plan {
  Program program;  ///< After the passes.
  PerValue<Reason> reasons;
  std::set<std::string> remarks = {};  ///< On the calls that became ordinary operations.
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
