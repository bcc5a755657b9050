#include "passes/lower/specialize.hpp"

#include <algorithm>
#include <map>

namespace sinter::passes {
namespace {

using graph::Op;
using Kind = Instruction::Kind;

void rename_inputs(Instruction& instruction, const Table<Ref, Ref>& renamed) {
  for (Ref& operand : instruction.operands) operand = renamed[operand];
  if (instruction.displacement) instruction.displacement = renamed[*instruction.displacement];
  if (instruction.predicate) instruction.predicate = renamed[*instruction.predicate];
}

// Drops what no store needs. Loads go first, so that they are in flight together, and stores last.
Table<Ref, Instruction> in_order_of_use(Table<Ref, Instruction> code) {
  Table<Ref, bool> needed(code.size());
  for (const Ref ref : code.ids_backwards()) {
    if (code[ref].kind == Kind::store) needed[ref] = true;
    if (needed[ref]) code[ref].for_each_input([&](Ref input) { needed[input] = true; });
  }
  const auto turn_of = [](const Instruction& any) {
    return any.kind == Kind::store ? 2 : any.is_plain_access() ? 0 : 1;
  };
  Table<Ref, Instruction> ordered;
  Table<Ref, Ref> renamed(code.size());
  for (const int turn : {0, 1, 2}) {
    for (const Ref ref : code.ids()) {
      if (!needed[ref] || turn_of(code[ref]) != turn) continue;
      rename_inputs(code[ref], renamed);
      renamed[ref] = ordered.add(code[ref]);
    }
  }
  return ordered;
}

// Copies a kernel's code once for each point of a patch, folding constants and numbering values.
class Specializer {
 public:
  Specializer(const Kernel& kernel, const Points& points, std::span<const std::int64_t> patch)
      : kernel_(kernel),
        points_(points),
        patch_(patch),
        is_factor_(kernel.code.size()),
        result_{.extents = points.extents, .kept_axes = kernel.kept_axes, .code = {}} {
    for (std::size_t axis = 0; axis < patch.size(); ++axis) result_.extents[axis] /= patch[axis];
    for (const Instruction& any : kernel.code) {
      if (any.may_contract) is_factor_[any.operands.back()] = true;
    }
  }

  Kernel run() {
    std::vector<std::int64_t> point = points_.first;
    add_points(point, 0);
    result_.code = in_order_of_use(std::move(result_.code));
    return std::move(result_);
  }

 private:
  void add_points(std::vector<std::int64_t>& point, std::size_t axis) {
    if (axis == point.size()) return add_point(point);
    for (std::int64_t place = 0; place < patch_[axis]; ++place) {
      point[axis] = points_.first[axis] + place;
      add_points(point, axis + 1);
    }
  }

  void add_point(std::span<const std::int64_t> point) {
    Table<Ref, Ref> renamed;
    for (const Ref ref : kernel_.code.ids()) {
      Instruction copy = kernel_[ref];
      rename_inputs(copy, renamed);
      auto& [offset, strides] = copy.address;
      for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        offset = offset + point[axis] * strides[axis];
        strides[axis] *= result_.extents[axis] > 1 ? patch_[axis] : 0;
      }
      // A sum takes in a product unrounded only if nothing else uses that.
      renamed.add(is_factor_[ref] ? result_.code.add(std::move(copy))
                                  : simplified(std::move(copy)));
    }
  }

  std::optional<std::uint64_t> constant_in(std::optional<Ref> ref) const {
    if (!ref || result_[*ref].kind != Kind::parameter || result_[*ref].variable)
      return std::nullopt;
    return result_[*ref].literal.bits[0];
  }

  Ref constant(DType dtype, std::uint64_t bits) {
    return numbered({.kind = Kind::parameter, .dtype = dtype, .literal = {{bits, 0}}});
  }

  Ref simplified(Instruction any) {
    if (const auto displacement = constant_in(any.displacement)) {
      any.address.offset = any.address.offset + static_cast<std::int64_t>(*displacement);
      any.displacement.reset();
    }
    if (const auto holds = constant_in(any.predicate)) {
      if (*holds == 0) return constant(any.dtype, 0);
      any.predicate.reset();
    }
    const std::optional<Ref> known = any.kind == Kind::within  ? decided(any)
                                     : any.kind == Kind::apply ? folded(any)
                                                               : std::nullopt;
    return known ? *known : numbered(std::move(any));
  }

  std::optional<Ref> decided(const Instruction& within) {
    if (within.displacement) return std::nullopt;
    Index index = within.address.offset;
    for (std::size_t axis = 0; axis < patch_.size(); ++axis)
      index += Index::variable(axis, result_.extents[axis]) * within.address.strides[axis];
    const std::optional<bool> holds = index.is_within(within.extent);
    return holds ? std::optional(constant(bool_, *holds ? 1 : 0)) : std::nullopt;
  }

  // Only the ops of predicates and displacements.
  std::optional<Ref> folded(const Instruction& apply) {
    const std::vector<Ref>& operands = apply.operands;
    const std::optional first = constant_in(operands.front());
    const std::optional last = constant_in(operands.back());
    if (apply.op == Op::select && first) return operands[*first != 0 ? 1 : 2];
    if (apply.op == Op::add && apply.dtype == int64 && first && last)
      return constant(int64, *first + *last);
    if (apply.dtype != bool_) return std::nullopt;
    if (apply.op == Op::invert && first) return constant(bool_, *first ^ 1);
    if (apply.op == Op::bitwise_and && first) return operands[*first != 0 ? 1 : 0];
    if (apply.op == Op::bitwise_and && last) return operands[*last != 0 ? 0 : 1];
    return std::nullopt;
  }

  Ref numbered(Instruction any) {
    std::vector<std::int64_t> key = any.address.strides;
    const auto add = [&](auto... parts) { (key.push_back(static_cast<std::int64_t>(parts)), ...); };
    add(any.kind, any.level, any.dtype, any.op, any.array, any.extent.planned(), any.may_contract,
        any.address.offset.planned(), any.predicate.has_value(),
        any.variable ? number(*any.variable) + 1 : 0, any.literal.bits[0], any.literal.bits[1]);
    any.for_each_input(add);
    const auto [known, is_new] = numbers_.try_emplace(std::move(key), Ref(result_.code.size()));
    // Comparing the offsets ties the plan to their being equal.
    if (!is_new && result_[known->second].address.offset == any.address.offset)
      return known->second;
    return result_.code.add(std::move(any));
  }

  const Kernel& kernel_;
  const Points& points_;
  std::span<const std::int64_t> patch_;
  Table<Ref, bool> is_factor_;
  Kernel result_;
  std::map<std::vector<std::int64_t>, Ref> numbers_;
};

}  // namespace

Kernel specialize(const Kernel& kernel, const Points& points, std::span<const std::int64_t> patch) {
  return Specializer(kernel, points, patch).run();
}

}  // namespace sinter::passes
