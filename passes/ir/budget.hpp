// How large a kernel may grow.
#pragma once

#include <algorithm>

#include "passes/ir/program.hpp"

namespace sinter::passes::budget {

/// The total `weight` of a kernel's values, which bounds its compile time and its arguments.
inline constexpr int weight_per_kernel = 2000;

/// Arrays read and written, each of which holds registers while its load is in flight.
inline constexpr int arrays_per_kernel = 48;

/// A sweep that reads its row again repeats those before it, so code grows with the square of this.
inline constexpr int sweeps_per_kernel = 6;

/// Each holds a register for every element of a thread's row, from the first row to the last.
inline constexpr int partials_per_kernel = 3;

/// Of each array, the bytes of rows that a multiprocessor holds while it keeps their partials.
inline constexpr std::int64_t share_bytes_per_block = 32 * 1024;

/// The most rows that one partial takes. Over more, its rounding errors would grow.
inline constexpr int rows_per_share = 128;

/// The most terms of a reduction that may be unrolled.
inline constexpr std::int64_t longest_unrolled = 32;

/// The longest kept axis that a thread takes all of, so that its elements share work.
inline constexpr std::int64_t longest_shared_axis = 4;

/// Whether a pass over `whole` elements costs hardly more than one over `part` of them.
constexpr bool is_most_of(std::int64_t part, std::int64_t whole) {
  constexpr std::int64_t small_array = 1 << 16;
  return whole - part < whole / (whole <= small_array ? 2 : 8);
}
inline bool is_most_of(const Value& part, const Value& whole) {
  return is_most_of(part.size(), whole.size());
}

/// Whether ops can do a reduction one element at a time. None splits a complex factor from its
/// exponent.
inline bool can_unroll(graph::Combiner combiner, DType dtype) {
  return combiner == graph::Combiner::prod ? !graph::is_complex(dtype)
                                           : op_of(combiner) || adds_up(combiner);
}

/// How many elements of its operand one element of `value` is computed from in place.
inline int operand_copies(const Program& program, const Value& value) {
  if (!is<graph::UnrolledReduce>(value.primitive)) return 1;
  return static_cast<int>(program[value.operands[0]].size() / value.size());
}

/// Rough GPU instructions to compute one element of `value` from its operands.
inline int instructions(const Program& program, const Value& value) {
  if (is<graph::Update, graph::Roll, graph::Gather, graph::CheckIndex>(value.primitive)) return 6;
  if (const auto* unrolled = value.as<graph::UnrolledReduce>()) {
    const bool splits =
        unrolled->combiner == graph::Combiner::prod && graph::is_inexact(value.dtype);
    return operand_copies(program, value) * static_cast<int>(value.operands.size()) *
           (splits ? 24 : 1);
  }
  const auto* map = value.as<graph::Map>();
  return map ? graph::cost(map->op, program[value.operands.back()].dtype) : 0;
}

/// What `value` adds to a kernel. Reductions and scans weigh much, for the registers that they hold
/// and the code that merges their states.
inline int weight(const Program& program, const Value& value) {
  if (is<graph::Constant>(value.primitive)) return 0;
  // A costlier op is a function that the kernel calls, so its code is there only once.
  constexpr int most_inlined = 100;
  if (const auto* map = value.as<graph::Map>(); map && info(map->op).cost > most_inlined)
    return most_inlined;
  if (!is<graph::Reduce, graph::Scan>(value.primitive))
    return std::max(instructions(program, value), 4);
  const auto* reduce = value.as<graph::Reduce>();
  const int for_real = !reduce                                                ? 300
                       : op_of(reduce->combiner) || adds_up(reduce->combiner) ? 100
                                                                              : 200;
  return graph::is_complex(program[value.operands[0]].dtype) ? 2 * for_real : for_real;
}

}  // namespace sinter::passes::budget
