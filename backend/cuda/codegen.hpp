#pragma once

#include <string>
#include <vector>

#include "passes/plan.hpp"

namespace sinter::cuda {

/// What to pass for one of a kernel's parameters.
struct Argument {
  enum class Kind : std::uint8_t { bytes, array, workspace, counters, fault_record, fault_serial };

  Kind kind = Kind::bytes;
  graph::Literal bytes = {};
  passes::ValueId array = {};  ///< Or the check whose fault this is.
  std::int64_t offset = 0;     ///< Into `array` in elements, or into the workspace in bytes.
};

/// The threads of one launch.
struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned cluster = 1;  ///< Neighbouring blocks that run together; the source says so too.
};

/// A kernel in CUDA C++. Numbers, extents, strides and offsets are arguments, not text.
struct Generated {
  std::string entry_point;
  std::string function;  ///< Two kernels with the same text are the same kernel.
  std::vector<Argument> arguments;
  std::vector<std::string_view> preludes = {};
  Grid grid = {};
  std::int64_t cleared_bytes = 0;  ///< How much of the workspace must be zero at the launch.

  /// The function after its prelude: all that NVRTC needs, with no header.
  std::string complete_source() const;
};

/// Writes out a kernel that has a GPU schedule.
Generated generate(const passes::KernelStep& step, std::string_view name);

}  // namespace sinter::cuda
