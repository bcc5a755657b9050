#include "passes/fusion/group.hpp"

#include <algorithm>
#include <set>

#include "passes/ir/budget.hpp"

namespace sinter::passes {
namespace {

Group make_call_group(const Program& program, ValueId call) {
  Group group{.domain = {}, .members = {{call, 0}}, .stands_alone = true};
  for (ValueId source : program[call].operands) {
    while (graph::is_view(program[source].primitive)) source = program[source].operands[0];
    group.reads.push_back({call, source, 0});
  }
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
          .stands_alone = value.in_place};
}

// Where the element `at` of the value `id` needs its operand at `position`.
Coordinates needed_from(const Program& program, ValueId id, std::size_t position,
                        const Coordinates& at) {
  const Value& user = program[id];
  const Value& operand = program[user.operands[position]];
  if (const auto* update = user.as<graph::Update>(); update && position == 1 && !user.in_place) {
    return locate(update->region, operand.shape, at).at;
  }
  const std::size_t own_variables = first_runtime_variable + number(id) * max_ndim;
  if (const auto* unrolled = user.as<graph::UnrolledReduce>()) {
    return unflatten(flatten(at, user.shape),
                     Index::variable(own_variables, operand.size() / user.size()), operand.shape,
                     unrolled->axes);
  }
  if (const auto* gather = user.as<graph::Gather>(); gather && position == 0) {
    const auto& [view, indexed] = gather->picks;
    Coordinates unknown;
    for (const std::size_t axis : indexed) {
      unknown.push_back(Index::variable(own_variables + axis, operand.shape[axis]));
    }
    return picked(view, at, indexed, unknown);
  }
  return operand_coordinates(user, operand, at);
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

}  // namespace

Index Domain::position(graph::AxisSet axes) const {
  const Shape chosen = graph::reduced_shape(extents, ~axes, true);
  return flatten(variables(chosen), chosen);
}

Group make_group(const Program& program, const PerValue<Reason>& roots, ValueId root) {
  const Value& value = program[root];
  if (graph::is_call(value.primitive)) return make_call_group(program, root);

  Group group = bare_group(program, root);
  if (value.in_place) group.reads.push_back({root, value.operands[0], 0});

  using Visit = std::pair<ValueId, Coordinates>;
  std::set<Visit> seen{{root, variables(group.domain.extents)}};
  std::vector<std::pair<const Visit*, int>> waiting{{&*seen.begin(), 1}};
  while (!waiting.empty()) {
    const auto [next, copies] = waiting.back();
    const auto& [id, at] = *next;
    waiting.pop_back();
    const Value& part = program[id];
    if (id != root && (is<graph::Stored>(part.primitive) || roots[id] != Reason::none)) {
      group.reads.push_back({root, id, address(at, layout_of(part))});
      continue;
    }
    group.weight += copies * budget::weight(program, part);
    if (is_generated(program, part)) group.generated.push_back(id);
    for (std::size_t position = part.in_place ? 1 : 0; position < part.operands.size();
         ++position) {
      const ValueId operand = part.operands[position];
      if (is<graph::Constant>(program[operand].primitive)) continue;
      const auto [visit, is_new] = seen.emplace(operand, needed_from(program, id, position, at));
      if (is_new) waiting.emplace_back(&*visit, copies * budget::operand_copies(program, part));
    }
  }
  return group;
}

std::optional<Group> restate(const Group& guest, const Domain& host) {
  const Domain& own = guest.domain;
  if (own == host) return guest;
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
  Group restated = guest;
  restated.domain = host;
  for (Member& member : restated.members) member.position = member.position.substitute(axes);
  for (Read& read : restated.reads) read.address = read.address.substitute(axes);
  return restated;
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
  double lead_of_rows = 0;
  const auto vote = [&](const Index& address, double weight) {
    graph::AxisSet used;
    address.for_each_axis([&](const Index::Term& term) { used.set(term.variable); });
    const auto axis = nearest_axis(address);
    if (gathers_runs(address)) used = ~graph::AxisSet{};
    if (!axis || (used & domain.reduced).none()) return;
    weight *= static_cast<double>(graph::element_count(domain.extents, used));
    lead_of_rows += domain.reduced[*axis] ? weight : -weight;
  };
  for (const Read& read : group.reads) {
    vote(read.address, static_cast<double>(itemsize(program[read.source].dtype)));
  }
  vote(domain.position(~graph::AxisSet{}), 1e-3);  // Breaks ties in favour of row-major stores.
  return lead_of_rows > 0 ? Traversal::rows : Traversal::columns;
}

}  // namespace sinter::passes
