#include "passes/rewrite/split_mixed_reductions.hpp"

#include <algorithm>

#include "passes/ir/alias.hpp"
#include "passes/rewrite/signs.hpp"

namespace sinter::passes {
namespace {

using graph::Combiner;
using graph::Op;
using graph::Reduce;

constexpr std::int64_t least_side = 64;
constexpr std::int64_t least_elements = 1 << 20;  // Fewer would not repay a second launch.
constexpr double shrinkage = 0x1p64;              // As in passes/lower/totals.hpp.

// The axes along which a value's arrays have their neighbours, for those as large as itself.
PerValue<graph::AxisSet> find_directions(const Program& program) {
  PerValue<graph::AxisSet> directions(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    if (value.shape.size() < 2 || value.size() < least_elements) continue;
    if (is<graph::Map>(value.primitive)) {
      for (const ValueId operand : value.operands) {
        if (program[operand].shape == value.shape) directions[id] |= directions[operand];
      }
    } else if (const std::optional<Alias> where = try_alias(program, id);
               where && program[where->base].size() >= value.size()) {
      for (std::size_t axis = 0; axis < value.shape.size(); ++axis)
        directions[id][axis] = where->layout.strides[axis] == 1;
    }
  }
  return directions;
}

bool is_mixed(const Program& program, const Value& value,
              const PerValue<graph::AxisSet>& directions) {
  const auto* reduce = value.as<Reduce>();
  if (!reduce || graph::is_complex(value.dtype) || reduce->combiner == Combiner::prod ||
      !(op_of(reduce->combiner) || adds_up(reduce->combiner)))
    return false;
  const Shape& shape = program[value.operands[0]].shape;
  const std::size_t last = shape.size() - 1;
  const graph::AxisSet mixed = directions[value.operands[0]] & reduce->axes;
  return mixed.count() == 2 && mixed[last] && mixed[last - 1] &&
         std::min(shape[last], shape[last - 1]) >= least_side && !program.lengths.any_varies(shape);
}

class Splitter {
 public:
  Splitter(Program& program, const Value& whole)
      : program_(program), whole_(whole), reduce_(*whole.as<Reduce>()) {}

  // The sum of a row may overflow where that of them all does not, so such a sum runs twice over.
  ValueId run() {
    const ValueId terms = whole_.operands[0];
    const bool may_overflow = reduce_.combiner == Combiner::sum &&
                              graph::is_inexact(whole_.dtype) &&
                              !is_never_negative(program_, terms, Numbers::unknown);
    const ValueId plain = by_rows(terms, may_overflow);
    if (!may_overflow) return plain;
    const ValueId shrunk = times(by_rows(times(terms, 1 / shrinkage), true), shrinkage);
    const ValueId fits = add({graph::Map{Op::isfinite}, bool_, whole_.shape, {plain}});
    return add({graph::Map{Op::select}, whole_.dtype, whole_.shape, {fits, plain, shrunk}});
  }

 private:
  ValueId add(Value value) {
    value.operation = whole_.operation;
    return program_.values.add(std::move(value));
  }

  ValueId times(ValueId id, double factor) {
    const ValueId number =
        add({graph::Constant{graph::make_literal(factor, whole_.dtype)}, whole_.dtype, {}});
    return add({graph::Map{Op::multiply}, whole_.dtype, program_[id].shape, {id, number}});
  }

  ValueId by_rows(ValueId terms, bool is_unguarded) {
    const Shape& shape = program_[terms].shape;
    const graph::AxisSet last = graph::AxisSet().set(shape.size() - 1);
    const ValueId rows = add({Reduce{reduce_.combiner, last},
                              whole_.dtype,
                              graph::reduced_shape(shape, last, true),
                              {terms}});
    program_.values[rows].is_unguarded = is_unguarded;
    return add({reduce_, whole_.dtype, whole_.shape, {rows}});
  }

  Program& program_;
  const Value& whole_;
  Reduce reduce_;
};

}  // namespace

Program split_mixed_reductions(Program program, const Options& options, const Hardware& hardware) {
  if (!options.fuse || !hardware.is_gpu() || !has(program, is<Reduce>)) return program;
  const PerValue<graph::AxisSet> directions = find_directions(program);
  std::vector<bool> mixed;
  for (const Value& value : program.values) mixed.push_back(is_mixed(program, value, directions));
  if (std::ranges::count(mixed, true) == 0) return program;
  return rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    return mixed[number(old)] ? Splitter(next, value).run() : next.values.add(std::move(value));
  });
}

}  // namespace sinter::passes
