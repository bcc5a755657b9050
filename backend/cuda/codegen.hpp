#pragma once

#include <string>
#include <vector>

#include "passes/plan.hpp"

namespace sinter::cuda {

/// What to pass for one of a kernel's parameters.
struct Argument {
  enum class Kind : std::uint8_t { bytes, array, workspace, counters };

  Kind kind = Kind::bytes;
  graph::Literal bytes = {};
  passes::ValueId array = {};
  std::int64_t offset = 0;  ///< Into `array`, in elements.
};

/// A kernel in CUDA C++. Numbers, extents, strides and offsets are arguments, not text.
struct Generated {
  std::string entry_point;
  std::string function;  ///< Two kernels with the same text are the same kernel.
  bool uses_complex = false;
  std::vector<Argument> arguments;

  /// The function after its prelude: all that NVRTC needs, with no header.
  std::string complete_source() const;
};

/// Writes out a kernel that has a GPU schedule.
Generated generate(const passes::KernelStep& step, std::string_view name);

}  // namespace sinter::cuda
