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
    for (const Member& member : group_.members) {
      const Index position = member.position.substitute(axes_.original);
      const Value& value = program_[member.value];
      const Ref result = is<graph::Reduce>(value.recipe)
                             ? reduce(member.value, position)
                             : compute(member.value, unflatten(position, value.shape));
      members_.emplace(member.value, result);
    }
    // Stores come last, so that one may overwrite an input that the other results are made from.
    for (const auto& [value, position] : group_.members) {
      if (!fusion_.stored[value]) continue;
      builder_.store(value, position.substitute(axes_.original), members_.at(value));
    }
    std::ranges::sort(computed_);
    computed_.erase(std::unique(computed_.begin(), computed_.end()), computed_.end());
    return {builder_.finish(traversal(program_, group_)), std::move(computed_)};
  }

 private:
  Ref reduce(ValueId id, const Index& row) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const auto& [combiner, axes] = *value.as<graph::Reduce>();
    const ValueId operand = value.operands[0];
    const Index within = group_.domain.position(group_.domain.reduced).substitute(axes_.original);
    const Ref element = element_of(operand, unflatten(row, within, program_[operand].shape, axes));
    return builder_.reduce(combiner, value.dtype, element, within);
  }

  Ref element_of(ValueId id, const Coordinates& at) {
    const Value& value = program_[id];
    // Each use of a constant is its own argument, so that equal numbers do not change the code.
    if (const auto* constant = value.as<graph::Constant>()) {
      return builder_.parameter(constant->value, value.dtype);
    }
    if (const auto member = members_.find(id); member != members_.end()) return member->second;
    if (is<graph::Stored>(value.recipe) || fusion_.roots[id] != Reason::none) {
      return builder_.load(id, value.dtype, address(at, layout_of(value)));
    }
    // The same value at other coordinates is another number, as in x + transpose(x).
    auto key = std::pair(id, at);
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    return known_.emplace(std::move(key), compute(id, at)).first->second;
  }

  Ref compute(ValueId id, const Coordinates& at) {
    computed_.push_back(id);
    const Value& value = program_[id];
    if (is<graph::Iota>(value.recipe)) return builder_.integer(flatten(at, value.shape));
    std::vector<Ref> operands;
    operands.reserve(value.operands.size());
    for (const ValueId operand : value.operands) {
      operands.push_back(element_of(operand, operand_coordinates(value, program_[operand], at)));
    }
    if (graph::is_view(value.recipe)) return operands[0];
    return builder_.apply(value.as<graph::Map>()->op, value.dtype, std::move(operands));
  }

  const Program& program_;
  const Fusion& fusion_;
  const Group& group_;
  RefinedAxes axes_;
  KernelBuilder builder_;
  std::map<ValueId, Ref> members_;
  std::map<std::pair<ValueId, Coordinates>, Ref> known_;
  std::vector<ValueId> computed_;
};

}  // namespace

Lowered lower(const Program& program, const Fusion& fusion, const Group& group) {
  return Lowering(program, fusion, group).run();
}

}  // namespace sinter::passes
