// A kernel's source, and what it is launched with.
#pragma once

#include <string>
#include <vector>

#include "passes/ir/plan.hpp"

namespace sinter::cuda {

/// One value that a kernel is given.
struct Argument {
  enum class Kind : std::uint8_t {
    bytes,         ///< `bytes`, the same in every run.
    number,        ///< The run's `number`.
    reciprocal,    ///< `reciprocal_of` that, which has `dtype`.
    offset,        ///< The value of `offset`.
    array,         ///< The address of the element `offset` of `array`.
    workspace,     ///< The address `offset` bytes into `workspace`.
    counters,      ///< The address of the device's counters.
    fault_record,  ///< Where the check `array` reports,
    fault_serial,  ///< and what it writes there.
    pass_steps,    ///< How many steps of its loop the kernel takes,
    is_last_pass,  ///< and whether they are the last.
  };

  Kind kind = Kind::bytes;
  std::size_t size = sizeof(void*);
  graph::Literal bytes = {};
  graph::NumberId number = {};
  DType dtype = {};
  passes::ValueId array = {};
  passes::SlotId workspace = {};
  graph::SymInt offset = 0;
  std::size_t place = 0;  ///< Among the bytes of the parameters.
};

/// The multiplier and shift that stand in for a division by a positive integer.
graph::Literal reciprocal_of(const graph::Literal& number, DType dtype);

/// The argument that points to an element of an array.
inline Argument address(passes::ValueId array, graph::SymInt offset = 0) {
  return {.kind = Argument::Kind::array, .array = array, .offset = offset};
}
inline Argument address(const passes::Alias& array) {
  return address(array.base, array.layout.offset);
}

/// The distance between the places of parameters, which suits the alignment of any.
inline constexpr std::size_t parameter_pitch = 16;

/// The threads of one launch.
struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned cluster = 1;  ///< Neighbouring blocks that run together; the source says so too.
  /// Its blocks are few and long. Launched while another kernel ends, they would crowd onto the
  /// multiprocessors that are free first.
  bool needs_idle_gpu = false;

  /// Throws `LimitError` for more blocks than a grid can have.
  static Grid of(std::int64_t blocks, std::int64_t threads, std::int64_t cluster = 1);
};

/// A kernel in CUDA C++. Numbers, extents, strides and offsets are arguments, not text.
struct Generated {
  std::string entry_point;
  std::string function;
  std::vector<Argument> arguments;
  std::size_t parameters = 0;  ///< One for each argument, or one table of them all.
  std::size_t parameter_bytes = 0;
  std::vector<std::string_view> own_files = {};  ///< The text of a call's .cuh files.
  Grid grid = {};
  bool precedes_library = false;     ///< It prepares what its step's library reads.
  std::int64_t cleared_bytes = 0;    ///< How much of the workspace must be zero at the launch.
  std::vector<Argument> table = {};  ///< What the workspace must hold at the launch.
  std::string custom_ops = {};       ///< The definitions of those that the function calls.

  /// The device code that the kernel uses, its own files included.
  std::string prelude() const;

  /// All that follows the prelude. Two kernels with the same are the same kernel.
  std::string own_source() const;

  /// That, after its prelude: all that NVRTC needs, with no header.
  std::string complete_source() const;
};

}  // namespace sinter::cuda
