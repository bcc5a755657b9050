#include "passes/lower.hpp"

#include <algorithm>
#include <map>

#include "passes/kernel_builder.hpp"
#include "passes/refine_axes.hpp"

namespace sinter::passes {
namespace {

// Recursion here is as deep as one root's expression, which the kernel's budget bounds.
class Lowering {
 public:
  Lowering(const Program& program, const Fusion& fusion, const Group& group)
      : program_(program),
        fusion_(fusion),
        group_(group),
        axes_(refine_axes(group)),
        builder_(axes_.axes) {}

  Lowered run() {
    if (const ValueId first = group_.members[0].value; program_[first].in_place) {
      write_in_place(first);
    } else {
      compute_members();
    }
    std::ranges::sort(computed_);
    computed_.erase(std::unique(computed_.begin(), computed_.end()), computed_.end());
    Kernel kernel = builder_.finish(traversal(program_, group_));
    kernel.in_order = in_order_;
    return {std::move(kernel), std::move(computed_)};
  }

 private:
  void compute_members() {
    for (const Member& member : group_.members) {
      const Index position = member.position.substitute(axes_.original);
      const Value& value = program_[member.value];
      const Ref result = is<graph::Reduce>(value.recipe)
                             ? reduce(member.value, position)
                             : compute(member.value, unflatten(position, value.shape), {});
      members_.emplace(member.value, result);
    }
    // Stores come last, so that one may overwrite an input that the other results are made from.
    for (const auto& [value, position] : group_.members) {
      if (!fusion_.stored[value]) continue;
      builder_.store(value, program_[value].dtype, position.substitute(axes_.original),
                     members_.at(value));
    }
  }

  // The domain is the region that is written.
  void write_in_place(ValueId id) {
    computed_.push_back(id);
    const Value& write = program_[id];
    const Coordinates& at = axes_.original;
    const Ref element = element_of(write.operands[1], at, {});
    if (const auto* update = write.as<graph::Update>()) {
      return builder_.store(id, write.dtype, address(picked(update->region, at), layout_of(write)),
                            element);
    }
    const auto& [picks, op, in_order] = *write.as<graph::Scatter>();
    in_order_ = in_order;
    const auto rest = std::span(write.operands).subspan(2);
    const Coordinates target = follow(picks, write.shape, rest, at, {});
    const Guard mask = rest.size() > picks.indexed.size()
                           ? Guard(broadcast_element(rest.back(), at, {}))
                           : Guard();
    builder_.store(id, write.dtype, address(target, layout_of(write)), element, op, mask);
  }

  Ref reduce(ValueId id, const Index& row) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const auto& [combiner, axes] = *value.as<graph::Reduce>();
    const ValueId operand = value.operands[0];
    const Index within = group_.domain.position(group_.domain.reduced).substitute(axes_.original);
    const Ref element =
        element_of(operand, unflatten(row, within, program_[operand].shape, axes), {});
    return builder_.reduce(combiner, value.dtype, element, within);
  }

  // Where `guard` is false the result is unused, and `at` may be out of range.
  Ref element_of(ValueId id, const Coordinates& at, Guard guard) {
    const Value& value = program_[id];
    // Each use of a constant is its own argument, so that equal numbers do not change the code.
    if (const auto* constant = value.as<graph::Constant>()) {
      return builder_.parameter(constant->value, value.dtype);
    }
    if (const auto member = members_.find(id); member != members_.end()) return member->second;
    if (is<graph::Stored>(value.recipe) || fusion_.roots[id] != Reason::none) {
      return builder_.load(id, value.dtype, address(at, layout_of(value)), guard);
    }
    // The same value at other coordinates is another number, as in x + transpose(x).
    auto key = std::tuple(id, at, guard);
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    return known_.emplace(std::move(key), compute(id, at, guard)).first->second;
  }

  Ref broadcast_element(ValueId id, const Coordinates& at, Guard guard) {
    return element_of(id, broadcast_from(program_[id].shape, at), guard);
  }

  // The element of an array of `shape` that `picks` leads to, given its index arrays.
  Coordinates follow(const graph::Picks& picks, const Shape& shape,
                     std::span<const ValueId> indices, const Coordinates& at, Guard guard) {
    Coordinates found;
    for (const std::size_t axis : picks.indexed) {
      found.push_back(KernelBuilder::as_index(broadcast_element(indices[found.size()], at, guard),
                                              shape[axis]));
    }
    return picked(picks.view, at, picks.indexed, found);
  }

  Ref choose_between(ValueId base, ValueId part, const graph::View& region, const Coordinates& at,
                     Guard guard) {
    const InRegion place = locate(region, program_[part].shape, at);
    const Ref old = element_of(base, at, guard);
    const Guard inside = builder_.narrowed(guard, place.bounds);
    const Ref replacement = element_of(part, place.at, inside);
    return inside ? builder_.apply(graph::Op::select, program_[base].dtype,
                                   {*inside, replacement, old})
                  : replacement;
  }

  Ref compute(ValueId id, const Coordinates& at, Guard guard) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const std::vector<ValueId>& sources = value.operands;
    if (is<graph::Iota>(value.recipe)) return builder_.integer(flatten(at, value.shape));
    if (const auto* update = value.as<graph::Update>()) {
      return choose_between(sources[0], sources[1], update->region, at, guard);
    }
    if (const auto* gather = value.as<graph::Gather>()) {
      const Shape& shape = program_[sources[0]].shape;
      return element_of(sources[0],
                        follow(gather->picks, shape, std::span(sources).subspan(1), at, guard),
                        guard);
    }
    std::vector<Ref> operands;
    operands.reserve(sources.size());
    for (const ValueId source : sources) {
      operands.push_back(
          element_of(source, operand_coordinates(value, program_[source], at), guard));
    }
    if (graph::is_view(value.recipe)) return operands[0];
    if (const auto* scan = value.as<graph::Scan>())
      return builder_.scan(scan->combiner, operands[0]);
    if (const auto* check = value.as<graph::CheckIndex>())
      return builder_.check(id, operands[0], check->extent, guard);
    return builder_.apply(value.as<graph::Map>()->op, value.dtype, std::move(operands));
  }

  const Program& program_;
  const Fusion& fusion_;
  const Group& group_;
  RefinedAxes axes_;
  KernelBuilder builder_;
  std::map<ValueId, Ref> members_;
  std::map<std::tuple<ValueId, Coordinates, Guard>, Ref> known_;
  std::vector<ValueId> computed_;
  bool in_order_ = false;
};

}  // namespace

Lowered lower(const Program& program, const Fusion& fusion, const Group& group) {
  return Lowering(program, fusion, group).run();
}

}  // namespace sinter::passes
