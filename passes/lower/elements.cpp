#include "passes/lower/elements.hpp"

#include <algorithm>

#include "passes/ir/budget.hpp"
#include "passes/lower/totals.hpp"

namespace sinter::passes {

bool multiplies_arrays(const Program& program, ValueId id) {
  const auto is_array = [&](ValueId factor) { return program[factor].size() > 1; };
  return (applies(program[id], graph::Op::multiply) || applies(program[id], graph::Op::square)) &&
         std::ranges::all_of(program[id].operands, is_array);
}

Ref Elements::unroll(const Value& value, const Coordinates& at, Predicate predicate) {
  const auto& [combiner, axes] = *value.as<graph::UnrolledReduce>();
  const Index row = flatten(at, value.shape);
  std::vector<std::pair<ValueId, Coordinates>> terms;
  for (const ValueId operand : value.operands) {
    for (int place = 0; place < budget::operand_copies(program_, value); ++place)
      terms.emplace_back(operand,
                         axes.none() ? at : unflatten(row, place, program_[operand].shape, axes));
  }
  const bool may_overflow = std::ranges::any_of(value.operands, [&, kind = combiner](ValueId any) {
    return may_overflow_on_the_way(program_, kind, any) && !multiplies_arrays(program_, any);
  });
  Totals totals(builder_, combiner, std::ssize(terms), may_overflow);
  const auto is_product = [&](ValueId term) {
    return (applies(program_[term], graph::Op::multiply) ||
            applies(program_[term], graph::Op::square)) &&
           fusion_.roots.reasons[term] == Reason::none;
  };
  if (adds_up(combiner) && !may_overflow && std::ranges::all_of(value.operands, is_product)) {
    // Each term is a product of its own, so that the sum rounds alike wherever it is computed.
    std::optional<Ref> so_far;
    for (const auto& [term, source] : terms)
      so_far = builder_.add_product(so_far, compute(term, source, {predicate}));
    return totals.divided(so_far.value());
  }
  std::vector<Ref> elements;
  elements.reserve(terms.size());
  for (const auto& [term, source] : terms) elements.push_back(of(term, source, {predicate}));
  return totals.fold(std::move(elements));
}

Ref Elements::of(ValueId id, const Coordinates& at, Need need) {
  const Value& value = program_[id];
  // Each use of a constant is its own argument, so that equal numbers do not change the code.
  if (const auto* constant = value.as<graph::Constant>()) {
    return builder_.parameter(constant->value, value.dtype, value.variable);
  }
  if (is_loaded(id)) return load(id, at, in_range(need, at, value.shape));
  if (fusion_.roots.is_shared(id)) return members_.at(id);
  // The same value at other coordinates is another number, as in x + transpose(x).
  auto key = std::tuple(id, at, need.predicate);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  return known_.emplace(std::move(key), compute(id, at, need)).first->second;
}

bool Elements::is_loaded(ValueId id) const {
  return is<graph::Stored>(program_[id].primitive) ||
         (fusion_.roots.is_shared(id) && !members_.contains(id));
}

// What the kernel's own writes leave alone is read from the array as it was before them.
Ref Elements::load(ValueId id, const Coordinates& at, Predicate predicate) {
  while (program_[id].in_place && find_member(group_, id)) id = program_[id].operands[0];
  return builder_.load(id, program_[id].dtype, address(at, layout_of(program_[id])), predicate);
}

Predicate Elements::in_range(Need need, const Coordinates& at, const Shape& shape) {
  std::vector<Bound> bounds;
  for (std::size_t axis = 0; need.may_stray && axis < at.size(); ++axis) {
    const SymInt length = program_.lengths.of(shape[axis]);
    if (at[axis].is_within(length) != true) bounds.push_back({at[axis], length});
  }
  return builder_.narrowed(need.predicate, bounds);
}

Ref Elements::broadcast(ValueId id, const Coordinates& at, Predicate predicate) {
  return of(id, broadcast_from(program_[id].shape, at), {predicate});
}

Coordinates Elements::follow(const graph::Picks& picks, const Shape& shape,
                             std::span<const ValueId> indices, const Coordinates& at,
                             Predicate predicate) {
  Coordinates found;
  for (const std::size_t axis : picks.indexed) {
    found.push_back(
        KernelBuilder::as_index(broadcast(indices[found.size()], at, predicate), shape[axis]));
  }
  return picked(picks.view, at, picks.indexed, found);
}

// Restated coordinates can hide that a side is never taken, which the group knows.
bool Elements::is_needed(ValueId id) const {
  return is<graph::Constant>(program_[id].primitive) ||
         std::ranges::binary_search(group_.needed, id);
}

Ref Elements::choose_between(ValueId base, ValueId part, const graph::View& region,
                             const Coordinates& at, Need need) {
  const std::optional<InRegion> place = locate(region, program_[part].shape, at, program_.lengths);
  if (!place || !is_needed(part)) return is_needed(base) ? of(base, at, need) : unused(base);
  if (place->bounds.empty()) return of(part, place->at, need);
  const Ref inside = builder_.narrowed({}, place->bounds).value();
  // A part that is nearly everything is computed everywhere, so that its loads can be shared.
  const bool is_most = budget::is_most_of(program_[part], program_[base]) &&
                       std::ranges::all_of(place->at, &Index::is_affine);
  const Ref replacement =
      of(part, place->at,
         is_most ? Need{need.predicate, true} : Need{builder_.both(need.predicate, inside)});
  if (!is_needed(base)) return replacement;
  const Ref old =
      is_most && is_loaded(base) ? load_outside(base, at, need, inside) : of(base, at, need);
  return builder_.apply(graph::Op::select, program_[base].dtype, {inside, replacement, old});
}

Ref Elements::unused(ValueId id) { return builder_.parameter({}, program_[id].dtype); }

// Unless the part has loaded it anyway, an old element is read only where it stays.
Ref Elements::load_outside(ValueId id, const Coordinates& at, Need need, Ref inside) {
  const Predicate predicate = in_range(need, at, program_[id].shape);
  if (builder_.has_loaded(id, address(at, layout_of(program_[id])), predicate))
    return load(id, at, predicate);
  return load(id, at, builder_.both(predicate, builder_.apply(graph::Op::invert, bool_, {inside})));
}

// A GPU has no instruction that divides integers, so it is worth a plan for this case.
bool Elements::divides_by_positive_number(const Value& map) const {
  const Value& divisor = program_[map.operands.back()];
  if (!hardware_.is_gpu() || graph::is_inexact(map.dtype) ||
      !is<graph::Constant>(divisor.primitive) ||
      !(applies(map, graph::Op::floor_divide) || applies(map, graph::Op::remainder))) {
    return false;
  }
  const std::uint64_t sign =
      graph::is_signed(map.dtype) ? 1ULL << (8 * itemsize(map.dtype) - 1) : 0;
  return matches(program_, number_in(divisor), {{}, {{~sign, 0}}}) &&
         !matches(program_, number_in(divisor), {});
}

Ref Elements::compute(ValueId id, const Coordinates& at, Need need) {
  computed_.push_back(id);
  const Value& value = program_[id];
  const std::vector<ValueId>& sources = value.operands;
  if (is<graph::Iota>(value.primitive)) return builder_.integer(flatten(at, value.shape));
  if (const auto* update = value.as<graph::Update>())
    return choose_between(sources[0], sources[1], update->region, at, need);
  // The rest would hide that coordinates have strayed, or act on stray values.
  if (!is<graph::Map, graph::View>(value.primitive) || applies(value, graph::Op::custom))
    need = {in_range(need, at, value.shape)};
  const Predicate predicate = need.predicate;
  if (is<graph::UnrolledReduce>(value.primitive)) return unroll(value, at, predicate);
  if (const auto* gather = value.as<graph::Gather>()) {
    const Shape& shape = program_[sources[0]].shape;
    return of(sources[0],
              follow(gather->picks, shape, std::span(sources).subspan(1), at, predicate),
              {predicate});
  }
  std::vector<Ref> operands;
  operands.reserve(sources.size());
  for (const ValueId source : sources) {
    // Neighbours draw together, so all must have the seed and the stream, needed or not.
    const bool is_for_all =
        applies(value, graph::Op::draw) && operands.size() < 2 && program_[source].size() == 1;
    operands.push_back(
        of(source, operand_coordinates(value, program_[source], at), is_for_all ? Need{} : need));
  }
  if (graph::is_view(value.primitive) || is<graph::Roll>(value.primitive)) return operands[0];
  if (const auto* scan = value.as<graph::Scan>()) {
    return Totals(builder_, scan->combiner, value.shape[scan->axis],
                  may_overflow_in_sweep(scan->combiner, sources[0]))
        .scan(operands[0]);
  }
  if (const auto* check = value.as<graph::CheckIndex>())
    return builder_.check(id, operands[0], check->extent, predicate);
  const auto [op, custom] = *value.as<graph::Map>();
  if (divides_by_positive_number(value)) return builder_.divide(op, operands[0], operands[1]);
  return custom ? builder_.apply(*custom, value.dtype, std::move(operands))
                : builder_.apply(op, value.dtype, std::move(operands));
}

// The CPU's sweeps add single precision in double.
bool Elements::may_overflow_in_sweep(graph::Combiner combiner, ValueId terms) const {
  return (hardware_.is_gpu() || graph::real_dtype(program_[terms].dtype) == float64) &&
         may_overflow_on_the_way(program_, combiner, terms);
}

}  // namespace sinter::passes
