// One elementwise op over a tile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "graph/op_table.hpp"

namespace sinter::cpu {

using LoopInputs = std::array<const void*, 3>;

/// Computes `count` results from as many of each input, none of which overlaps them.
using Loop = void (*)(void* results, const LoopInputs& inputs, std::int64_t count);

/// The loop of an op from the table, on operands of `dtype`, which is not a half type.
Loop op_loop(graph::Op op, DType dtype);

/// The loop that converts elements.
Loop cast_loop(DType from, DType to);

/// The loop that picks from its second or third input by the first.
Loop select_loop(DType dtype);

/// Combines one element into another by a binary op, rounding to their dtype.
class ElementUpdate {
 public:
  ElementUpdate(graph::Op op, DType dtype);
  void operator()(std::byte* target, const std::byte* value) const;

 private:
  Loop widen_;  // Null unless the dtype is a half type.
  Loop combine_;
  Loop narrow_;
};

/// The loop that calls libmvec, or null if that has no such function here.
Loop vector_math_loop(graph::Op op, DType dtype);

}  // namespace sinter::cpu
