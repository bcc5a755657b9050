#include "passes/steps/stages.hpp"

#include <algorithm>

#include "passes/steps/tidy_stencil.hpp"

namespace sinter::passes {
namespace {

using Kind = Term::Kind;

// The operands that are needed at all.
std::span<const Tap> taps_of(const Term& term, Choices choices) {
  if (term.kind == Kind::choose && choices == Choices::usual) return {&term.usual(), 1};
  return term.operands;
}

bool is_rare(const Term& user, const Tap& tap, Choices choices) {
  return user.kind == Kind::choose && choices != Choices::select && &tap == &user.rare();
}

}  // namespace

// Each term is computed as late as it can be, so only those that several planes read must wait.
Pipeline::Pipeline(const Stencil& one_step, std::optional<std::size_t> streamed_axis,
                   std::int64_t depth)
    : stencil_(streamed_axis ? unrolled(one_step, static_cast<int>(depth)) : one_step),
      axis_(streamed_axis),
      leads_(stencil_.terms.size()),
      longest_delays_(stencil_.terms.size()),
      choosers_(stencil_.terms.size()) {
  if (!axis_) return;
  Table<TermId, std::optional<std::int64_t>> wanted(stencil_.terms.size());
  // The block stops at its last plane, so no step's results may lag behind it.
  for (const Field& field : stencil_.fields) wanted[field.next] = 0;
  for (const TermId id : stencil_.terms.ids_backwards()) {
    leads_[id] = wanted[id].value_or(0);
    for (const Tap& tap : stencil_[id].operands)
      wanted[tap.term] = std::max(wanted[tap.term], std::optional(leads_[id] + tap.shift[*axis_]));
  }
  // Everything is loaded a plane early, which hides the wait for memory.
  for (const TermId id : stencil_.terms.ids()) {
    if (stencil_[id].kind == Kind::load && stencil_[id].operands.empty()) ++leads_[id];
  }
  find_choosers();
  Table<TermId, std::int64_t> waits(stencil_.terms.size());
  for (const TermId id : stencil_.terms.ids()) {
    for (const Tap& tap : stencil_[id].operands) {
      longest_delays_[tap.term] = std::max(longest_delays_[tap.term], delay(id, tap));
      waits[id] = std::max(waits[id], waits[tap.term] + delay(id, tap));
    }
  }
  for (const Field& field : stencil_.fields)
    warm_up_ = std::max(warm_up_, waits[field.next] + leads_[field.next]);
}

// Each plane's walls come from memory afresh, so to load them where they are chosen would be to
// wait for one row after another.
void Pipeline::find_choosers() {
  Table<TermId, int> uses(stencil_.terms.size());
  for (const TermId result : stencil_.results()) ++uses[result];
  for (const Term& term : stencil_.terms) {
    for (const Tap& tap : term.operands) ++uses[tap.term];
  }
  for (const TermId id : stencil_.terms.ids()) {
    const Term& term = stencil_[id];
    if (term.kind != Kind::choose || term.is_thin || term.rare().is_shifted()) continue;
    const Term& rare = stencil_[term.rare().term];
    if (rare.kind == Kind::load && rare.operands.empty() && !rare.is_uniform() &&
        uses[term.rare().term] == 1)
      choosers_[term.rare().term] = id;
  }
}

std::int64_t Pipeline::delay(TermId user, const Tap& tap) const {
  if (!axis_ || !stencil_[tap.term].axes[*axis_]) return 0;
  return leads_[tap.term] - leads_[user] - tap.shift[*axis_];
}

bool Pipeline::is_sideways(const Tap& tap) const {
  for (std::size_t axis = 0; axis < tap.shift.size(); ++axis) {
    if (axis != axis_ && tap.shift[axis] != 0) return true;
  }
  return false;
}

std::vector<TermId> Pipeline::roots() const {
  std::vector<TermId> all = stencil_.results();
  for (const TermId id : stencil_.terms.ids()) {
    if (longest_delays_[id] > 0 || choosers_[id]) all.push_back(id);
  }
  return all;
}

// A wide choice whose rare operand is at hand, or is one load, costs less than a branch would.
bool is_branch(const Pipeline& pipeline, TermId id, Choices choices) {
  const Term& term = pipeline.stencil()[id];
  if (term.kind != Kind::choose || choices != Choices::branch) return false;
  const Term& rare = pipeline.stencil()[term.rare().term];
  const bool is_at_hand = rare.is_uniform() || (rare.kind == Kind::load && rare.operands.empty()) ||
                          pipeline.delay(id, term.rare()) > 0;
  return term.is_thin || pipeline.is_sideways(term.rare()) || !is_at_hand;
}

Stages find_stages(const Pipeline& pipeline, std::span<const TermId> roots,
                   const Table<TermId, bool>& known, Choices choices) {
  const Stencil& stencil = pipeline.stencil();
  const std::size_t count = stencil.terms.size();
  const auto is_given = [&](TermId id) { return known[id] || stencil[id].is_uniform(); };
  const auto gap = [&](TermId user, const Tap& tap) {
    if (is_given(tap.term)) return 0;
    const bool trades = pipeline.is_sideways(tap) && pipeline.delay(user, tap) == 0;
    return trades || is_branch(pipeline, tap.term, choices) ? 1 : 0;
  };

  Table<TermId, int> earliest(count);
  for (const TermId id : stencil.terms.ids()) {
    if (is_given(id)) continue;
    for (const Tap& tap : taps_of(stencil[id], choices))
      earliest[id] = std::max(earliest[id], earliest[tap.term] + gap(id, tap));
  }
  // The rest are as late as their readers allow, so that few are kept.
  constexpr int unneeded = INT32_MAX;
  Stages stages{{},
                Table<TermId, bool>(count),
                Table<TermId, bool>(count),
                Table<TermId, int>(count, unneeded)};
  for (const TermId root : roots) {
    if (is_given(root)) continue;
    stages.stage[root] = earliest[root];
    stages.is_computed[root] = stages.is_kept[root] = true;
  }
  for (const TermId id : stencil.terms.ids_backwards()) {
    if (stages.stage[id] == unneeded) continue;
    for (const Tap& tap : taps_of(stencil[id], choices)) {
      if (is_given(tap.term)) continue;
      stages.stage[tap.term] = std::min(stages.stage[tap.term], stages.stage[id] - gap(id, tap));
      if (stages.is_computed[id] && !is_rare(stencil[id], tap, choices))
        stages.is_computed[tap.term] = true;
    }
  }
  for (const TermId id : stencil.terms.ids()) {
    if (stages.stage[id] == unneeded) continue;
    const bool branches = is_branch(pipeline, id, choices);
    for (const Tap& tap : taps_of(stencil[id], choices)) {
      if (branches || !stages.is_computed[id] || stages.stage[tap.term] != stages.stage[id] ||
          tap.is_shifted())
        stages.is_kept[tap.term] = true;
    }
    if (!stages.is_computed[id]) continue;
    if (branches) stages.is_kept[id] = true;
    const auto stage = static_cast<std::size_t>(stages.stage[id]);
    stages.terms.resize(std::max(stages.terms.size(), stage + 1));
    stages.terms[stage].push_back(id);
  }
  return stages;
}

std::vector<TermId> find_invariants(const Pipeline& pipeline, Choices choices) {
  const Stencil& stencil = pipeline.stencil();
  const std::vector<TermId> roots = pipeline.roots();
  const Stages all =
      find_stages(pipeline, roots, Table<TermId, bool>(stencil.terms.size()), choices);
  std::vector<TermId> read = roots;
  for (const TermId id : stencil.terms.ids()) {
    if (!all.is_computed[id] || !stencil[id].changes) continue;
    for (const Tap& tap : taps_of(stencil[id], choices)) read.push_back(tap.term);
  }
  std::erase_if(read, [&](TermId id) { return stencil[id].changes || !all.is_computed[id]; });
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return read;
}

}  // namespace sinter::passes
