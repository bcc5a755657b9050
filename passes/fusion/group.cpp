#include "passes/fusion/group.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "passes/fusion/use.hpp"
#include "passes/ir/alias.hpp"
#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

constexpr std::int64_t least_tile = 64;

template <class T, class Key>
void merge_sorted(std::vector<T>& into, std::vector<T> more, Key key) {
  const auto middle = into.insert(into.end(), std::make_move_iterator(more.begin()),
                                  std::make_move_iterator(more.end()));
  std::ranges::inplace_merge(into, middle, {}, key);
}

Group make_call_group(const Program& program, ValueId call) {
  Group group{.domain = {}, .members = {{call, 0}}, .stands_alone = true};
  for (const ValueId operand : program[call].operands)
    group.reads.push_back({call, beneath_views(program, operand), 0});
  for (std::size_t next = number(call) + 1; next < program.values.size(); ++next) {
    if (!is<graph::Result>(program[ValueId(next)].primitive)) break;
    group.members.push_back({ValueId(next), 0});
  }
  return group;
}

bool is_generated(const Program& program, const Value& value) {
  return std::ranges::all_of(value.operands, [&](ValueId operand) {
    return is<graph::Constant>(program[operand].primitive);
  });
}

// The root alone, over the domain that computes it.
Group bare_group(const Program& program, ValueId root) {
  const Value& value = program[root];
  if (const auto* partials = value.as<graph::PartialReduce>()) {
    const Domain rows{program[value.operands[0]].shape, partials->row_axes, true};
    return {.domain = rows, .members = {{root, rows.position(rows.reduced)}}};
  }
  Domain domain{value.shape};
  if (const auto* reduce = value.as<graph::Reduce>())
    domain = {program[value.operands[0]].shape, reduce->axes, true};
  if (const auto* scan = value.as<graph::Scan>()) domain = {value.shape, 1ULL << scan->axis, true};
  if (value.in_place) domain = {program[value.operands[1]].shape};
  const graph::AxisSet stored =
      is<graph::Scan>(value.primitive) ? ~graph::AxisSet{} : ~domain.reduced;
  return {.domain = domain,
          .members = {{root, domain.position(stored)}},
          .stands_alone = is<graph::Scatter>(value.primitive)};
}

// The axis along which `address` moves least, if it moves at all.
std::optional<std::size_t> nearest_axis(const Index& address) {
  const Index::Term* nearest = nullptr;
  for (const Index::Term& term : address.terms()) {
    if (!term.is_axis()) continue;
    if (!nearest || std::abs(term.coefficient) < std::abs(nearest->coefficient)) nearest = &term;
  }
  return nearest ? std::optional(nearest->variable) : std::nullopt;
}

// Whether `address` runs through neighbours, from starts that an array of indices gives.
bool gathers_runs(const Index& address) {
  const auto any = [&](auto test) { return std::ranges::any_of(address.terms(), test); };
  return any([](const Index::Term& term) { return !term.is_axis() && !term.quotient; }) &&
         any([](const Index::Term& term) { return term.is_axis() && term.coefficient == 1; });
}

Group substituted(Group group, const Domain& domain, const Coordinates& axes) {
  group.domain = domain;
  for (Member& member : group.members) member.position = member.position.substitute(axes);
  for (Read& read : group.reads) {
    read.address = read.address.substitute(axes);
    for (Index& coordinate : read.at) coordinate = coordinate.substitute(axes);
  }
  return group;
}

// An axis whose length varies can stand only for another of that length.
bool keeps_length(const Index& restated, std::int64_t extent, const Lengths& lengths) {
  const std::vector<Index::Term>& terms = restated.terms();
  if (lengths.varies(extent))
    return terms.size() == 1 && terms[0].is_axis() && terms[0].extent == extent;
  bool is_fixed = true;
  restated.for_each_axis(
      [&](const Index::Term& term) { is_fixed &= !lengths.varies(term.extent); });
  return is_fixed;
}

}  // namespace

Index Domain::position(graph::AxisSet axes) const {
  const Shape chosen = graph::reduced_shape(extents, ~axes, true);
  return flatten(variables(chosen), chosen);
}

Group make_group(const Program& program, const Roots& roots, ValueId root, bool has_writes) {
  const Value& value = program[root];
  if (graph::is_call(value.primitive)) return make_call_group(program, root);

  Group group = bare_group(program, root);
  if (value.in_place) group.reads.push_back({root, value.operands[0], 0, {}, true});

  using Visit = std::pair<ValueId, Coordinates>;
  std::set<Visit> seen{{root, variables(group.domain.extents)}};
  std::vector<std::pair<const Visit*, int>> waiting{{&*seen.begin(), 1}};
  while (!waiting.empty()) {
    const auto [next, copies] = waiting.back();
    const auto& [id, at] = *next;
    waiting.pop_back();
    const Value& part = program[id];
    if (id != root && (is<graph::Stored>(part.primitive) || roots.is_shared(id))) {
      group.reads.push_back(
          {root, id, address(at, layout_of(part)), has_writes ? at : Coordinates()});
      continue;
    }
    group.weight += copies * budget::weight(program, part);
    if (is_generated(program, part)) group.generated.push_back(id);
    for (std::size_t position = 0; position < part.operands.size(); ++position) {
      const ValueId operand = part.operands[position];
      if (is<graph::Constant>(program[operand].primitive)) continue;
      std::optional<Coordinates> source = needed_from(program, id, position, at);
      if (!source) continue;
      const auto [visit, is_new] = seen.emplace(operand, std::move(*source));
      if (is_new) waiting.emplace_back(&*visit, copies * budget::operand_copies(program, part));
    }
  }
  std::ranges::unique_copy(seen | std::views::keys, std::back_inserter(group.needed));
  return group;
}

std::optional<Group> restate(const Group& guest, const Domain& host, const Lengths& lengths) {
  const Domain& own = guest.domain;
  if (own == host) return guest;
  if (std::ranges::any_of(guest.members, [](const Member& any) { return !any.at.empty(); }))
    return std::nullopt;
  Coordinates axes;
  if (own.reduces) {
    if (own.rows() != host.rows() || own.row_length() != host.row_length()) return std::nullopt;
    axes = unflatten(host.position(~host.reduced), host.position(host.reduced), own.extents,
                     own.reduced);
  } else if (own.rows() == host.rows()) {
    axes = unflatten(host.position(~host.reduced), own.extents);
  } else if (own.rows() == graph::element_count(host.extents)) {
    axes = unflatten(host.position(~graph::AxisSet{}), own.extents);
  } else {
    return std::nullopt;
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!keeps_length(axes[axis], own.extents[axis], lengths)) return std::nullopt;
  }
  return substituted(guest, host, axes);
}

std::optional<Group> widened(const Program& program, Group group, const Domain& domain) {
  if (group.domain == domain) return group;
  const Coordinates axes = variables(domain.extents);
  for (Member& member : group.members) {
    if (member.at.empty() && extents_of(program, member.value) != group.domain.extents)
      return std::nullopt;
    member.at = axes;
  }
  return substituted(std::move(group), domain, axes);
}

Group joined(Group host, Group guest) {
  merge_sorted(host.members, std::move(guest.members), &Member::value);
  merge_sorted(host.reads, std::move(guest.reads), &Read::reader);
  merge_sorted(host.needed, std::move(guest.needed), std::identity());
  host.generated.insert(host.generated.end(), guest.generated.begin(), guest.generated.end());
  host.weight += guest.weight;
  return host;
}

const Member* find_member(const Group& group, ValueId value) {
  const auto member = std::ranges::lower_bound(group.members, value, {}, &Member::value);
  return member != group.members.end() && member->value == value ? &*member : nullptr;
}

std::vector<ValueId> partials_in(const Program& program, const Group& group) {
  std::vector<ValueId> found;
  for (const Member& member : group.members) {
    if (is<graph::PartialReduce>(program[member.value].primitive)) found.push_back(member.value);
  }
  return found;
}

Traversal traversal(const Program& program, const Group& group) {
  const Domain& domain = group.domain;
  if (!domain.reduces) return Traversal::elementwise;
  if (!partials_in(program, group).empty()) return Traversal::rows;
  double along_rows = 0;
  double across_rows = 0;
  const auto vote = [&](const Index& address, double weight) {
    graph::AxisSet used;
    address.for_each_axis([&](const Index::Term& term) { used.set(term.variable); });
    const auto axis = nearest_axis(address);
    if (gathers_runs(address)) used = ~graph::AxisSet{};
    if (!axis || (used & domain.reduced).none()) return;
    weight *= static_cast<double>(graph::element_count(domain.extents, used));
    (domain.reduced[*axis] ? along_rows : across_rows) += weight;
  };
  for (const Read& read : group.reads) {
    vote(read.address, static_cast<double>(itemsize(program[read.source].dtype)));
  }
  vote(domain.position(~graph::AxisSet{}), 1e-3);  // Breaks ties in favour of row-major stores.
  // A block of columns spans both directions, and so serves arrays that differ in layout.
  const bool is_mixed = 4 * across_rows >= along_rows && domain.rows() >= least_tile &&
                        domain.row_length() >= least_tile;
  return along_rows > across_rows && !is_mixed ? Traversal::rows : Traversal::columns;
}

}  // namespace sinter::passes
