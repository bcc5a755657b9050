#include "passes/rewrite/unroll_reductions.hpp"

#include <algorithm>
#include <limits>

#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

using graph::Reduce;

constexpr std::int64_t least_broadcast = 4;
constexpr std::int64_t least_slab = 256;

// One thread loads all of an unrolled reduction's elements. The cache makes up for that only in
// short or aligned runs.
constexpr bool loads_well(std::int64_t bytes) {
  return bytes <= 32 || (bytes <= 128 && bytes % 16 == 0);
}

bool is_loaded(const Value& value) {
  return is<graph::Stored, Reduce, graph::Scan>(value.primitive) ||
         comes_from_call(value.primitive);
}

// What lies between a value and the arrays that it is loaded from, in elements.
struct Sources {
  std::int64_t largest_input = 0;
  std::int64_t largest_output = 0;
};

// What lies between a value and the reductions or stores that it ends in, in elements.
struct Sinks {
  std::int64_t largest_stored = 0;
  std::int64_t largest_reduced = 0;
  bool in_place = false;
};

PerValue<Sinks> find_sinks(const Program& program) {
  PerValue<Sinks> sinks(program.values.size());
  for (const ValueId id : program.outputs) sinks[id].largest_stored = program[id].size();
  for (const ValueId id : program.values.ids_backwards()) {
    const Value& value = program[id];
    for (const ValueId operand : value.operands) {
      Sinks onward = sinks[id];
      if (is<Reduce, graph::Scan>(value.primitive)) onward = {0, program[operand].size()};
      if (graph::is_call(value.primitive)) onward = {program[operand].size(), 0};
      if (value.in_place) onward = {std::numeric_limits<std::int64_t>::max(), 0};
      if (updates_in_place(value) && operand == value.operands[1])
        onward = {program[operand].size(), 0, true};
      auto& [stored, reduced, in_place] = sinks[operand];
      in_place |= onward.in_place;
      stored = std::max(stored, onward.largest_stored);
      reduced = std::max(reduced, onward.largest_reduced);
    }
  }
  return sinks;
}

// A product, or a table over all pairs of small arrays, shares far more loads in a GPU's tiles. If
// a reduction follows, though, a thread keeps a short operand in its registers for the whole of
// that.
bool suits_tiles(const Value& value, const Value& operand, Sources from, Sinks to,
                 const Hardware& hardware) {
  constexpr std::int64_t least_tiled = 1 << 15;  // For a multiprocessor.
  const bool is_table = from.largest_input * least_broadcast <= value.size();
  const std::int64_t longest_untiled = to.largest_stored == 0 ? 16 : is_table ? 4 : 8;
  return hardware.is_gpu() && (is_table || value.is_unguarded) &&
         operand.size() / value.size() > longest_untiled &&
         operand.size() >= least_tiled * hardware.multiprocessors;
}

bool gains_from_unrolling(const Value& value, const Value& operand, Sources from, Sinks to,
                          const Hardware& hardware) {
  const std::int64_t length = operand.size() / value.size();
  if (!budget::can_unroll(value.as<Reduce>()->combiner, value.dtype) ||
      (length < 2 && !value.is_unguarded) || length > budget::longest_unrolled)
    return false;
  if (length == 1) return true;  // An outer product.
  // Whole rows that are stored before or after are better served by sweeps.
  if (to.largest_stored > value.size() || from.largest_output > value.size()) return false;
  // A write in place shares its kernel only with elementwise work.
  if (to.in_place)
    return !value.as<Reduce>()->axes[operand.shape.size() - 1] && value.size() >= least_slab;
  if (from.largest_input * least_broadcast <= operand.size())
    return !suits_tiles(value, operand, from, to, hardware);
  // A row of a product's operand then serves several results.
  if (value.is_unguarded && from.largest_input < operand.size() &&
      length * itemsize(operand.dtype) <= 32)
    return true;
  // Alone it would be swept, and should then give the same bits.
  return !value.survives && to.largest_stored == 0 && to.largest_reduced <= value.size() &&
         loads_well(length * itemsize(operand.dtype));
}

}  // namespace

Program unroll_reductions(Program program, const Options& options, const Hardware& hardware) {
  if (!options.fuse) return program;
  const PerValue<Sinks> sinks = find_sinks(program);
  PerValue<Sources> sources(program.values.size());
  for (const ValueId id : program.outputs) sources[id].largest_output = program[id].size();
  for (const ValueId id : program.values.ids()) {
    Value& value = program.values[id];
    if (const auto* reduce = value.as<Reduce>()) {
      const ValueId operand = value.operands[0];
      if (gains_from_unrolling(value, program[operand], sources[operand], sinks[id], hardware)) {
        value.primitive = graph::UnrolledReduce{reduce->combiner, reduce->axes};
      }
    }
    auto& [input, output] = sources[id];
    if (is_loaded(value)) {
      input = value.size();
      continue;
    }
    for (const ValueId operand : value.operands) {
      input = std::max(input, std::min(sources[operand].largest_input, program[operand].size()));
      output = std::max(output, sources[operand].largest_output);
    }
  }
  return program;
}

}  // namespace sinter::passes
