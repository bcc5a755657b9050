#include "passes/lower/lower.hpp"

#include <algorithm>

#include "passes/ir/budget.hpp"
#include "passes/lower/elements.hpp"
#include "passes/lower/refine_axes.hpp"
#include "passes/lower/totals.hpp"

namespace sinter::passes {
namespace {

constexpr std::int64_t shortest_row_worth_sharing = 16;
constexpr int least_instructions_shared = 4;
constexpr std::int64_t least_reuse_of_pairs = 32;

std::vector<Axis> without(std::vector<Axis> axes, std::optional<std::size_t> axis) {
  if (axis) axes[*axis].extent = 1;
  return axes;
}

// Whether the kernel pairs off the elements of small arrays. Its threads are then best given
// several rows each, which share each element that they load.
bool reduces_over_pairs(const Kernel& kernel) {
  const std::int64_t elements = kernel.rows() * kernel.row_length();
  return kernel.sweeps() == 1 && kernel.partials() == 0 && !kernel.has(Instruction::Kind::scan) &&
         std::ranges::all_of(kernel.code, [&](const Instruction& any) {
           if (any.level != Level::element) return true;
           // Neighbours along a row share their blocks of random bits.
           if (any.op == graph::Op::draw) return false;
           return !any.accesses_memory() ||
                  kernel.footprint(any) / itemsize(any.dtype) * least_reuse_of_pairs <= elements;
         });
}

struct Store {
  ValueId array;
  Index address;
  Ref element;
  Predicate predicate = {};
};

class Lowering {
 public:
  // If there is a `shared_axis`, each row of the kernel computes all the rows along it.
  Lowering(const Program& program, const Fusion& fusion, const Group& group,
           const Hardware& hardware, std::optional<std::size_t> shared_axis = {})
      : program_(program),
        fusion_(fusion),
        group_(group),
        hardware_(hardware),
        axes_(refine_axes(group, program.lengths)),
        shared_axis_(shared_axis),
        builder_(without(axes_.axes, shared_axis)),
        elements_(program, fusion, group, hardware, builder_) {}

  Lowered run() {
    if (const ValueId first = group_.members[0].value;
        is<graph::Scatter>(program_[first].primitive)) {
      scatter(first);
    } else {
      compute_members();
    }
    std::ranges::copy(elements_.computed(), std::back_inserter(computed_));
    std::ranges::sort(computed_);
    computed_.erase(std::unique(computed_.begin(), computed_.end()), computed_.end());
    Kernel kernel = builder_.finish(traversal(program_, group_));
    kernel.in_order = in_order_;
    if (reduces_over_pairs(kernel)) kernel.traversal = Traversal::columns;
    return {std::move(kernel), std::move(computed_)};
  }

  // After `run`, a short kept axis along which a reduction's elements have much work in common.
  std::optional<std::size_t> axis_worth_sharing() const {
    const bool only_rows = std::ranges::all_of(group_.members, [&](const Member& member) {
      const Value& value = program_[member.value];
      return value.size() == group_.domain.rows() && !is<graph::PartialReduce>(value.primitive);
    });
    if (!only_rows || group_.domain.row_length() < shortest_row_worth_sharing) return std::nullopt;
    for (std::size_t axis = 0; axis < axes_.axes.size(); ++axis) {
      const auto [extent, reduced, length] = axes_.axes[axis];
      if (reduced || extent == 1 || extent > budget::longest_shared_axis) continue;
      if (group_.weight * extent <= budget::weight_per_kernel &&
          instructions_constant_along(axis) >= least_instructions_shared) {
        return axis;
      }
    }
    return std::nullopt;
  }

 private:
  int instructions_constant_along(std::size_t axis) const {
    int instructions = 0;
    for (const auto& [key, result] : elements_.known()) {
      bool in_sweep = false;
      bool varies = false;
      for (const Index& coordinate : std::get<Coordinates>(key)) {
        coordinate.for_each_axis([&](const Index::Term& term) {
          in_sweep |= axes_.axes[term.variable].reduced;
          varies |= term.variable == axis;
        });
      }
      if (in_sweep && !varies)
        instructions += budget::instructions(program_, program_[std::get<ValueId>(key)]);
    }
    return instructions;
  }

  // The domain's axes, once for each place along the shared axis.
  std::vector<Coordinates> domains() const {
    if (!shared_axis_) return {axes_.original};
    Coordinates pinned;
    for (const Axis& axis : axes_.axes)
      pinned.push_back(Index::variable(pinned.size(), axis.extent));
    std::vector<Coordinates> all;
    for (std::int64_t place = 0; place < axes_.axes[*shared_axis_].extent; ++place) {
      pinned[*shared_axis_] = place;
      for (Index& axis : all.emplace_back(axes_.original)) axis = axis.substitute(pinned);
    }
    return all;
  }

  void compute_members() {
    std::vector<Store> stores;
    for (const Coordinates& domain : domains()) {
      for (const Member& member : group_.members) {
        if (is<graph::PartialReduce>(program_[member.value].primitive)) {
          add_to_partials(member.value, domain);
          continue;
        }
        const Store store = compute_member(member, domain);
        if (!program_[member.value].in_place) elements_.set_member(member.value, store.element);
        if (fusion_.stored[member.value]) stores.push_back(store);
      }
    }
    // Stores come last, so that one may overwrite an input that the other results are made from.
    for (const auto& [array, place, element, predicate] : stores)
      builder_.store(array, program_[array].dtype, place, element, graph::Op::copy, predicate);
  }

  Store compute_member(const Member& member, const Coordinates& domain) {
    const ValueId id = member.value;
    const Value& value = program_[id];
    const Index position = member.position.substitute(domain);
    if (is<graph::Reduce>(value.primitive)) return {id, position, reduce(id, position, domain)};
    const Shape& shape = value.in_place ? program_[value.operands[1]].shape : value.shape;
    const Need need{.may_stray = !member.at.empty()};
    Coordinates at = need.may_stray ? member.at : unflatten(position, shape);
    for (std::size_t axis = 0; axis < member.at.size(); ++axis)
      at[axis] = at[axis].substitute(domain);
    const Predicate is_own = elements_.in_range(need, at, shape);
    if (!value.in_place)
      return {id, position,
              fusion_.roots.recomputed[id] ? elements_.of(id, at, need)
                                           : elements_.compute(id, at, need),
              is_own};
    computed_.push_back(id);
    return {last_write_after(id),
            address(written_at(*value.as<graph::Update>(), shape, at), layout_of(value)),
            elements_.of(value.operands[1], at, need), is_own};
  }

  // The kernel's writes to one array are all stores to the last of them.
  ValueId last_write_after(ValueId id) const {
    for (const Member& later : group_.members) {
      if (program_[later.value].in_place && program_[later.value].operands[0] == id)
        id = later.value;
    }
    return id;
  }

  // The domain is the region that is written.
  void scatter(ValueId id) {
    computed_.push_back(id);
    const Value& write = program_[id];
    const Coordinates& at = axes_.original;
    const Ref element = elements_.of(write.operands[1], at);
    const auto& [picks, op, repeats] = *write.as<graph::Scatter>();
    in_order_ = repeats == graph::Scatter::Repeats::in_order;
    const auto rest = std::span(write.operands).subspan(2);
    const Coordinates target = elements_.follow(picks, write.shape, rest, at);
    const Predicate mask = rest.size() > picks.indexed.size()
                               ? Predicate(elements_.broadcast(rest.back(), at))
                               : Predicate();
    builder_.scatter(id, write.dtype, address(target, layout_of(write)), element, op, mask,
                     repeats == graph::Scatter::Repeats::in_runs);
  }

  // The row-major position along `axes` of the group's domain.
  Index position_along(graph::AxisSet axes, const Coordinates& domain) const {
    return group_.domain.position(axes).substitute(domain);
  }

  void add_to_partials(ValueId id, const Coordinates& domain) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const ValueId operand = value.operands[0];
    const Index within = position_along(group_.domain.reduced, domain);
    const Coordinates at =
        unflatten(position_along(~group_.domain.reduced, domain), within, program_[operand].shape,
                  value.as<graph::PartialReduce>()->row_axes);
    const Ref term = into_partial(builder_, elements_.of(operand, at));
    builder_.add_to_partial(id, value.shape[0], within, term);
  }

  Ref reduce(ValueId id, const Index& row, const Coordinates& domain) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const auto& [combiner, axes] = *value.as<graph::Reduce>();
    const ValueId operand = value.operands[0];
    const Index within = position_along(group_.domain.reduced, domain);
    const Ref element =
        elements_.of(operand, unflatten(row, within, program_[operand].shape, axes));
    const Value& terms = program_[operand];
    const ValueId all_terms =
        is<graph::PartialReduce>(terms.primitive) ? terms.operands[0] : operand;
    Totals totals(builder_, combiner, true_count(program_[all_terms].size() / value.size()),
                  elements_.may_overflow_in_sweep(combiner, operand) && !value.is_unguarded &&
                      !is_contraction(operand));
    const DType working = hardware_.is_gpu() ? value.dtype : float64;
    const Ref result = totals.reduce(value.dtype, working, element, within);
    return all_terms == operand ? result : out_of_partials(builder_, result);
  }

  // The terms of a mean, of which `count` includes the padding. At most one of their axes has any.
  SymInt true_count(std::int64_t count) const {
    for (const Axis& axis : axes_.axes) {
      if (axis.reduced && axis.length) return *axis.length * (count / axis.extent);
    }
    return count;
  }

  // Whether a sum of `terms` is a matrix product in disguise. Its time goes on arithmetic, so like
  // any matrix product it runs only once.
  bool is_contraction(ValueId terms) const {
    const auto is_reused = [&](const Read& read) {
      return program_[read.source].size() * least_reuse_of_pairs <= program_[terms].size();
    };
    return multiplies_arrays(program_, terms) && group_.reads.size() > 1 &&
           group_.domain.rows() >= least_reuse_of_pairs &&
           std::ranges::all_of(group_.reads, is_reused);
  }

  const Program& program_;
  const Fusion& fusion_;
  const Group& group_;
  const Hardware& hardware_;
  RefinedAxes axes_;
  std::optional<std::size_t> shared_axis_;
  KernelBuilder builder_;
  Elements elements_;
  std::vector<ValueId> computed_;
  bool in_order_ = false;
};

}  // namespace

Lowered lower(const Program& program, const Fusion& fusion, const Group& group,
              const Hardware& hardware) {
  Lowering plain(program, fusion, group, hardware);
  Lowered lowered = plain.run();
  const std::optional<std::size_t> axis = plain.axis_worth_sharing();
  return axis ? Lowering(program, fusion, group, hardware, axis).run() : lowered;
}

}  // namespace sinter::passes
