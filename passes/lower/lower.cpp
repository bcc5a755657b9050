#include "passes/lower/lower.hpp"

#include <algorithm>
#include <map>

#include "passes/ir/budget.hpp"
#include "passes/lower/kernel_builder.hpp"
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

// Where an element is needed. Elsewhere it is unused, and its coordinates may be out of range.
struct Need {
  Predicate predicate = {};
  bool may_stray =
      false;  // They may be even where the predicate holds, so each load checks its own.
};

struct Store {
  ValueId array;
  Index address;
  Ref element;
  Predicate predicate = {};
};

// Recursion here is as deep as one root's expression, which the kernel's budget bounds.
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
        builder_(without(axes_.axes, shared_axis)) {}

  Lowered run() {
    if (const ValueId first = group_.members[0].value;
        is<graph::Scatter>(program_[first].primitive)) {
      scatter(first);
    } else {
      compute_members();
    }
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
    for (const auto& [key, result] : known_) {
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
      members_.clear();
      for (const Member& member : group_.members) {
        if (is<graph::PartialReduce>(program_[member.value].primitive)) {
          add_to_partials(member.value, domain);
          continue;
        }
        const Store store = compute_member(member, domain);
        if (!program_[member.value].in_place) members_.emplace(member.value, store.element);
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
    const Predicate is_own = in_range(need, at, shape);
    if (!value.in_place)
      return {id, position,
              fusion_.roots.recomputed[id] ? element_of(id, at, need) : compute(id, at, need),
              is_own};
    computed_.push_back(id);
    return {last_write_after(id),
            address(written_at(*value.as<graph::Update>(), shape, at), layout_of(value)),
            element_of(value.operands[1], at, need), is_own};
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
    const Ref element = element_of(write.operands[1], at, {});
    const auto& [picks, op, in_order] = *write.as<graph::Scatter>();
    in_order_ = in_order;
    const auto rest = std::span(write.operands).subspan(2);
    const Coordinates target = follow(picks, write.shape, rest, at, {});
    const Predicate mask = rest.size() > picks.indexed.size()
                               ? Predicate(broadcast_element(rest.back(), at, {}))
                               : Predicate();
    builder_.store(id, write.dtype, address(target, layout_of(write)), element, op, mask);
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
    const Ref term = into_partial(builder_, element_of(operand, at, {}));
    builder_.add_to_partial(id, value.shape[0], within, term);
  }

  Ref reduce(ValueId id, const Index& row, const Coordinates& domain) {
    computed_.push_back(id);
    const Value& value = program_[id];
    const auto& [combiner, axes] = *value.as<graph::Reduce>();
    const ValueId operand = value.operands[0];
    const Index within = position_along(group_.domain.reduced, domain);
    const Ref element =
        element_of(operand, unflatten(row, within, program_[operand].shape, axes), {});
    const Value& terms = program_[operand];
    const ValueId all_terms =
        is<graph::PartialReduce>(terms.primitive) ? terms.operands[0] : operand;
    Totals totals(builder_, combiner, true_count(program_[all_terms].size() / value.size()),
                  may_overflow_in_sweep(combiner, operand) && !value.is_unguarded &&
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

  // The CPU's sweeps add single precision in double.
  bool may_overflow_in_sweep(graph::Combiner combiner, ValueId terms) const {
    return (hardware_.is_gpu() || graph::real_dtype(program_[terms].dtype) == float64) &&
           may_overflow_on_the_way(program_, combiner, terms);
  }

  bool multiplies_arrays(ValueId id) const {
    const auto is_array = [&](ValueId factor) { return program_[factor].size() > 1; };
    return (applies(program_[id], graph::Op::multiply) ||
            applies(program_[id], graph::Op::square)) &&
           std::ranges::all_of(program_[id].operands, is_array);
  }

  // Whether a sum of `terms` is a matrix product in disguise. Its time goes on arithmetic, so like
  // any matrix product it runs only once.
  bool is_contraction(ValueId terms) const {
    const auto is_reused = [&](const Read& read) {
      return program_[read.source].size() * least_reuse_of_pairs <= program_[terms].size();
    };
    return multiplies_arrays(terms) && group_.reads.size() > 1 &&
           group_.domain.rows() >= least_reuse_of_pairs &&
           std::ranges::all_of(group_.reads, is_reused);
  }

  Ref unroll(const Value& value, const Coordinates& at, Predicate predicate) {
    const auto& [combiner, axes] = *value.as<graph::UnrolledReduce>();
    const Index row = flatten(at, value.shape);
    std::vector<std::pair<ValueId, Coordinates>> terms;
    for (const ValueId operand : value.operands) {
      for (int place = 0; place < budget::operand_copies(program_, value); ++place)
        terms.emplace_back(operand,
                           axes.none() ? at : unflatten(row, place, program_[operand].shape, axes));
    }
    const bool may_overflow =
        std::ranges::any_of(value.operands, [&, kind = combiner](ValueId any) {
          return may_overflow_on_the_way(program_, kind, any) && !multiplies_arrays(any);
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
    for (const auto& [term, source] : terms)
      elements.push_back(element_of(term, source, {predicate}));
    return totals.fold(std::move(elements));
  }

  Ref element_of(ValueId id, const Coordinates& at, Need need) {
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

  bool is_loaded(ValueId id) const {
    return is<graph::Stored>(program_[id].primitive) ||
           (fusion_.roots.is_shared(id) && !members_.contains(id));
  }

  // What the kernel's own writes leave alone is read from the array as it was before them.
  Ref load(ValueId id, const Coordinates& at, Predicate predicate) {
    while (program_[id].in_place && find_member(group_, id)) id = program_[id].operands[0];
    return builder_.load(id, program_[id].dtype, address(at, layout_of(program_[id])), predicate);
  }

  // A predicate under which `at` is an element of `shape`.
  Predicate in_range(Need need, const Coordinates& at, const Shape& shape) {
    std::vector<Bound> bounds;
    for (std::size_t axis = 0; need.may_stray && axis < at.size(); ++axis) {
      const SymInt length = program_.lengths.of(shape[axis]);
      if (at[axis].is_within(length) != true) bounds.push_back({at[axis], length});
    }
    return builder_.narrowed(need.predicate, bounds);
  }

  Ref broadcast_element(ValueId id, const Coordinates& at, Predicate predicate) {
    return element_of(id, broadcast_from(program_[id].shape, at), {predicate});
  }

  // The element of an array of `shape` that `picks` leads to, given its index arrays.
  Coordinates follow(const graph::Picks& picks, const Shape& shape,
                     std::span<const ValueId> indices, const Coordinates& at, Predicate predicate) {
    Coordinates found;
    for (const std::size_t axis : picks.indexed) {
      found.push_back(KernelBuilder::as_index(
          broadcast_element(indices[found.size()], at, predicate), shape[axis]));
    }
    return picked(picks.view, at, picks.indexed, found);
  }

  // Restated coordinates can hide that a side is never taken, which the group knows.
  bool is_needed(ValueId id) const {
    return is<graph::Constant>(program_[id].primitive) ||
           std::ranges::binary_search(group_.needed, id);
  }

  Ref choose_between(ValueId base, ValueId part, const graph::View& region, const Coordinates& at,
                     Need need) {
    const std::optional<InRegion> place =
        locate(region, program_[part].shape, at, program_.lengths);
    if (!place || !is_needed(part))
      return is_needed(base) ? element_of(base, at, need) : unused(base);
    if (place->bounds.empty()) return element_of(part, place->at, need);
    const Ref inside = builder_.narrowed({}, place->bounds).value();
    // A part that is nearly everything is computed everywhere, so that its loads can be shared.
    const bool is_most = budget::is_most_of(program_[part], program_[base]) &&
                         std::ranges::all_of(place->at, &Index::is_affine);
    const Ref replacement = element_of(
        part, place->at,
        is_most ? Need{need.predicate, true} : Need{builder_.both(need.predicate, inside)});
    if (!is_needed(base)) return replacement;
    const Ref old = is_most && is_loaded(base) ? load_outside(base, at, need, inside)
                                               : element_of(base, at, need);
    return builder_.apply(graph::Op::select, program_[base].dtype, {inside, replacement, old});
  }

  Ref unused(ValueId id) { return builder_.parameter({}, program_[id].dtype); }

  // Unless the part has loaded it anyway, an old element is read only where it stays.
  Ref load_outside(ValueId id, const Coordinates& at, Need need, Ref inside) {
    const Predicate predicate = in_range(need, at, program_[id].shape);
    if (builder_.has_loaded(id, address(at, layout_of(program_[id])), predicate))
      return load(id, at, predicate);
    return load(id, at,
                builder_.both(predicate, builder_.apply(graph::Op::invert, bool_, {inside})));
  }

  // A GPU has no instruction that divides integers, so it is worth a plan for this case.
  bool divides_by_positive_number(const Value& map) const {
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

  Ref compute(ValueId id, const Coordinates& at, Need need) {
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
      return element_of(sources[0],
                        follow(gather->picks, shape, std::span(sources).subspan(1), at, predicate),
                        {predicate});
    }
    std::vector<Ref> operands;
    operands.reserve(sources.size());
    for (const ValueId source : sources) {
      operands.push_back(
          element_of(source, operand_coordinates(value, program_[source], at), need));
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

  const Program& program_;
  const Fusion& fusion_;
  const Group& group_;
  const Hardware& hardware_;
  RefinedAxes axes_;
  std::optional<std::size_t> shared_axis_;
  KernelBuilder builder_;
  std::map<ValueId, Ref> members_;
  std::map<std::tuple<ValueId, Coordinates, Predicate>, Ref> known_;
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
