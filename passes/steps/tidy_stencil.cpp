#include "passes/steps/tidy_stencil.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace sinter::passes {
namespace {

Table<TermId, int> count_uses(const Stencil& stencil) {
  Table<TermId, int> uses(stencil.terms.size());
  for (const TermId result : stencil.results()) ++uses[result];
  for (const TermId id : stencil.terms.ids_backwards()) {
    if (uses[id] == 0) continue;
    for (const Tap& tap : stencil[id].operands) ++uses[tap.term];
  }
  return uses;
}

// Rebuilds the terms. `replace(next, id, term)` returns what stands for a term whose operands are
// already in `next`.
template <class Replace>
Stencil rebuilt(Stencil stencil, Replace&& replace) {
  Table<TermId, Term> next;
  Table<TermId, std::optional<TermId>> renamed;
  for (const TermId id : stencil.terms.ids()) {
    Term& term = stencil.terms[id];
    for (Tap& tap : term.operands) tap.term = renamed[tap.term].value_or(TermId());
    renamed.add(replace(next, id, std::move(term)));
  }
  stencil.terms = std::move(next);
  for (Field& field : stencil.fields) {
    if (field.now) field.now = renamed[*field.now];
    field.next = renamed[field.next].value();
  }
  for (LineWrite& write : stencil.line_writes) {
    write.further = renamed[write.further].value();
    write.value = renamed[write.value].value();
  }
  return stencil;
}

// The choice that leaves a field as it is outside the windows of all the choices that make it.
std::optional<TermId> choice_of_walls(const Stencil& stencil, const Field& field,
                                      const Table<TermId, int>& uses) {
  for (TermId id = field.next; stencil[id].kind == Term::Kind::choose;) {
    const Tap& base = stencil[id].operands[1];
    if (base.is_shifted()) break;
    if (base.term == field.now) return id;
    if (uses[base.term] > 1) break;
    id = base.term;
  }
  return std::nullopt;
}

}  // namespace

Stencil tidied(Stencil stencil) {
  const Table<TermId, int> uses = count_uses(stencil);
  stencil = rebuilt(std::move(stencil), [&](Table<TermId, Term>& next, TermId id, Term term) {
    if (uses[id] == 0) return std::optional<TermId>();
    for (const Tap& tap : term.operands) term.changes = term.changes || next[tap.term].changes;
    return std::optional(next.add(std::move(term)));
  });
  // The fields of one array are in one buffer, which is written either by every pass or by one.
  std::set<ValueId> carried;
  for (const Field& field : stencil.fields) {
    if (field.now) carried.insert(field.to.array);
  }
  for (Field& field : stencil.fields) field.is_written_last = !carried.contains(field.to.array);
  return stencil;
}

Stencil reload_walls(Stencil stencil, Reloads reloads) {
  const Table<TermId, int> uses = count_uses(stencil);
  std::map<TermId, Term> loads;  // For each such choice.
  for (const Field& field : stencil.fields) {
    const std::optional choice = choice_of_walls(stencil, field, uses);
    if (!choice || stencil[*choice].is_thin) continue;
    if (reloads == Reloads::everywhere || uses[field.now.value()] == 1)
      loads.emplace(*choice, stencil[field.now.value()]).first->second.changes = false;
  }
  return tidied(rebuilt(std::move(stencil), [&](Table<TermId, Term>& next, TermId id, Term term) {
    if (const auto load = loads.find(id); load != loads.end())
      term.operands[1].term = next.add(load->second);
    return std::optional(next.add(std::move(term)));
  }));
}

Stencil unrolled(const Stencil& stencil, int steps) {
  Stencil all{stencil.extents, stencil.periodic};
  std::map<TermId, TermId> carried;
  Table<TermId, TermId> renamed(stencil.terms.size());
  for (int step = 0; step < steps; ++step) {
    for (const TermId id : stencil.terms.ids()) {
      Term term = stencil[id];
      if (step > 0 && term.is_uniform() && !term.changes) continue;
      for (Tap& tap : term.operands) tap.term = renamed[tap.term];
      term.step = step;
      const auto given = carried.find(id);
      renamed[id] = given != carried.end() ? given->second : all.terms.add(std::move(term));
    }
    for (const Field& field : stencil.fields) {
      if (field.now) carried[*field.now] = renamed[field.next];
      const std::optional now =
          field.now && step == 0 ? std::optional(renamed[*field.now]) : std::nullopt;
      all.fields.push_back({now, renamed[field.next], field.to, field.is_written_last, step});
    }
  }
  return all;
}

}  // namespace sinter::passes
