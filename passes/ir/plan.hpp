#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <variant>

#include <sinter/options.hpp>

#include "passes/ir/alias.hpp"
#include "passes/ir/cpu_schedule.hpp"
#include "passes/ir/gpu_schedule.hpp"
#include "passes/ir/interior.hpp"
#include "passes/ir/reason.hpp"
#include "passes/ir/routine.hpp"

namespace sinter::passes {

using Schedule = std::variant<CpuSchedule, GpuSchedule>;

struct KernelStep {
  Kernel kernel;
  Schedule schedule;
  /// If there is one, `kernel` and `schedule` serve only the frame around it.
  std::optional<Interior> interior = {};
};

struct LoopPlan;
struct FusedSteps;

/// A whole loop, whose body has a plan of its own.
struct LoopStep {
  std::shared_ptr<const LoopPlan> loop;
};

/// One kernel that takes several steps of a loop. It is the only step of that loop's plan.
struct FusedStep {
  std::shared_ptr<const FusedSteps> fused;
};

/// A block of memory that a plan uses.
enum class SlotId : std::uint32_t {};

struct Slot {
  std::int64_t bytes = 0;
  std::optional<InputId> input = {};  ///< The input that supplies it; otherwise it is allocated.
  /// Where it lies in the plan's arena, if it does. Slots that are never in use at once overlap
  /// there.
  std::optional<std::int64_t> offset = {};
};

inline bool share_bytes(const Slot& a, const Slot& b) {
  return a.offset && b.offset && *a.offset < *b.offset + b.bytes && *b.offset < *a.offset + a.bytes;
}

/// Part of an input, which a kernel reads whole and in order.
struct Stretch {
  ValueId array;
  SymInt first;  ///< In elements.
  std::int64_t bytes;
  std::int64_t bytes_wanted;  ///< From its start.
};

struct Step {
  std::variant<KernelStep, CallStep, LoopStep, FusedStep> work;
  std::string name = {};
  std::vector<ValueId> computed = {};
  std::vector<ValueId> reads = {};
  std::vector<std::int64_t> bytes_of_reads = {};  ///< How much of each of those it takes.
  std::vector<ValueId> writes = {};
  std::map<ValueId, ValueId> overwrites = {};  ///< For writes in place, the read that each changes.
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  std::int64_t workspace_bytes = 0;
  std::optional<SlotId> workspace = {};
  std::vector<SlotId> scratch = {};      ///< Of a loop: memory for what its plan allocates.
  std::vector<Stretch> prefetched = {};  ///< While the steps before it still run.
  bool joins_previous = false;           ///< The two are kernels that run at once, in one launch.
  bool follows_previous = false;         ///< The two are kernels that run in turn, in one launch.

  /// Whether a library does the work, as opposed to code of ours.
  bool calls_library() const;
};

/// Steps that one launch starts.
using Launch = std::span<const Step>;

/// The sum over a launch of one of its steps' counts of bytes.
inline std::int64_t total(Launch launch, std::int64_t Step::* bytes) {
  std::int64_t sum = 0;
  for (const Step& step : launch) sum += step.*bytes;
  return sum;
}

/// What the parameters of one launch can hold.
inline constexpr std::int64_t most_parameter_bytes = 32764;

/// Everything needed to evaluate a program, but for the memory itself.
struct Plan {
  Program program;  ///< After the passes.
  Options options;
  Hardware hardware;
  PerValue<Reason> reasons;
  std::set<std::string> remarks = {};  ///< On the calls that became ordinary operations.
  std::vector<Step> steps = {};
  std::vector<Alias> outputs = {};
  Table<SlotId, Slot> slots = {};  ///< The inputs come first, in order.
  PerValue<SlotId> slot_of = {};   ///< For inputs and the values that steps write.
};

/// The bytes of the one block that holds the slots which have offsets, and of all that a run takes.
std::int64_t arena_bytes(const Plan& plan);
std::int64_t allocated_bytes(const Plan& plan);

/// The call that a `CallStep` runs.
CallSite site_of(const Plan& plan, const Step& step);

/// Whether a step is an ordered call. On a GPU, one that is no loop runs beside the steps after it,
/// until one of them needs its memory.
bool is_ordered(const Plan& plan, const Step& step);

/// The steps, launch by launch.
std::vector<Launch> launches(const Plan& plan);

/// Whether any input is not Sinter's own memory.
bool touches_callers_memory(const Plan& plan);

/// The inputs whose memory some step writes to.
std::set<InputId> overwritten_inputs(const Plan& plan);

}  // namespace sinter::passes
