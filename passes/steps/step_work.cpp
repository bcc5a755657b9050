#include "passes/steps/step_work.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "passes/ir/gpu_schedule.hpp"

namespace sinter::passes {
namespace {

using Kind = Term::Kind;

int words_of(DType dtype) { return static_cast<int>(graph::ceil_div(itemsize(dtype), 4)); }

void widen(Range& range, std::int64_t by) {
  range = {std::min(range.low, by), std::max(range.high, by)};
}

void add_arithmetic(StepWork& work, const Stencil& stencil, const Term& term) {
  constexpr int whole_block_of_bits = 60;  // No neighbour shares it here.
  if (term.kind != Kind::apply) return;
  const DType operand = stencil[term.operands.back().term].dtype;
  const int cost = term.op == graph::Op::draw ? whole_block_of_bits : graph::cost(term.op, operand);
  work.instructions += cost;
  work.longest_op = std::max(work.longest_op, cost);
  if (graph::real_dtype(operand) == float64 && !only_moves(term.op)) {
    work.double_instructions += cost > 2 ? 0.6 * cost : cost;
  } else if (!graph::is_inexact(operand)) {
    work.integer_instructions += cost;
  }
}

void add_trades(StepWork& work, const Pipeline& pipeline, std::span<const TermId> stage,
                std::optional<std::size_t> row_axis) {
  struct Reach {
    Range rows, lanes;
  };
  const Stencil& stencil = pipeline.stencil();
  std::map<std::pair<TermId, std::int64_t>, Reach> reaches;
  for (const TermId id : stage) {
    for (const Tap& tap : stencil[id].operands) {
      if (!pipeline.is_sideways(tap) ||
          (stencil[id].kind == Kind::choose && &tap == &stencil[id].rare()))
        continue;
      Reach& reach = reaches[{tap.term, pipeline.delay(id, tap)}];
      if (row_axis) widen(reach.rows, tap.shift[*row_axis]);
      widen(reach.lanes, tap.shift.back());
    }
  }
  int traded = 0;
  for (const auto& [source, reach] : reaches) {
    const int words = words_of(stencil[source.first].dtype);
    traded += words * static_cast<int>(reach.rows.high - reach.rows.low);
    work.lane_words += words * static_cast<int>(reach.lanes.high - reach.lanes.low);
  }
  work.row_words += traded;
  work.widest_trade = std::max(work.widest_trade, traded);
  if (traded > 0) ++work.barriers;
}

int all_traded_words(const Pipeline& pipeline, std::optional<std::size_t> row_axis) {
  const Stencil& stencil = pipeline.stencil();
  std::map<std::pair<TermId, std::int64_t>, Range> reaches;
  for (const TermId id : stencil.terms.ids()) {
    for (const Tap& tap : stencil[id].operands)
      widen(reaches[{tap.term, pipeline.delay(id, tap)}], row_axis ? tap.shift[*row_axis] : 0);
  }
  int words = 0;
  for (const auto& [source, rows] : reaches)
    words += words_of(stencil[source.first].dtype) * static_cast<int>(rows.high - rows.low);
  return words;
}

// A stage's results take over the registers of its inputs row by row, so only what outlasts a stage
// counts.
double most_live_words(const Pipeline& pipeline, const Stages& stages,
                       const Table<TermId, bool>& known) {
  const Stencil& stencil = pipeline.stencil();
  const int end = static_cast<int>(stages.terms.size());
  Table<TermId, int> last_use(stencil.terms.size(), -1);
  for (const TermId id : stencil.terms.ids()) {
    if (!stages.is_computed[id]) continue;
    for (const Tap& tap : stencil[id].operands) {
      if (pipeline.delay(id, tap) == 0)
        last_use[tap.term] = std::max(last_use[tap.term], stages.stage[id]);
    }
  }
  for (const Field& field : stencil.fields) {
    if (field.now && pipeline.warm_up() == 0) last_use[field.next] = end;
  }
  double most = 0;
  for (int before = 0; before <= end; ++before) {
    double live = 0;
    for (const TermId id : stencil.terms.ids()) {
      const Term& term = stencil[id];
      const bool is_made = known[id] || (stages.is_computed[id] && stages.stage[id] < before);
      const bool waits = is_made && (last_use[id] >= before || !term.changes);
      const double share = term.axes.count() < stencil.extents.size() ? 0.3 : 1;
      if (!term.is_uniform())
        live += share * words_of(term.dtype) *
                static_cast<double>(pipeline.longest_delay(id) + (waits ? 1 : 0));
    }
    most = std::max(most, live);
  }
  return most;
}

void add_traffic(StepWork& work, const Pipeline& pipeline, const Stages& all) {
  const Stencil& stencil = pipeline.stencil();
  std::set<std::pair<ValueId, std::int64_t>> read;
  for (const TermId id : stencil.terms.ids()) {
    const Term& term = stencil[id];
    if (term.kind != Kind::load || !all.is_computed[id] || pipeline.only_chooser(id) ||
        term.axes.count() < stencil.extents.size())
      continue;
    if (!term.operands.empty() && term.changes) {
      work.line_bytes += itemsize(term.dtype);
    } else if (read.emplace(term.place.array, term.place.offset.planned()).second) {
      work.bytes_read += itemsize(term.dtype);
    }
  }
  for (const Field& field : stencil.fields) {
    work.element_bytes =
        std::max<std::int64_t>(work.element_bytes, itemsize(stencil[field.next].dtype));
    if (field.step == 0 && !field.to.windows.empty())
      (field.is_written_last ? work.bytes_written_last : work.bytes_written) +=
          itemsize(stencil[field.next].dtype);
  }
  for (const LineWrite& write : stencil.line_writes)
    work.line_bytes += itemsize(stencil[write.value].dtype);
}

}  // namespace

StepWork measure_step(const Pipeline& pipeline, std::optional<std::size_t> row_axis) {
  const Stencil& stencil = pipeline.stencil();
  const std::vector<TermId> roots = pipeline.roots();
  StepWork work;
  Table<TermId, bool> known(stencil.terms.size());
  add_traffic(work, pipeline, find_stages(pipeline, roots, known, Choices::usual));
  if (pipeline.warm_up() == 0) {
    for (const TermId id : find_invariants(pipeline, Choices::usual)) known[id] = true;
    for (const Field& field : stencil.fields) {
      if (field.now) known[*field.now] = true;
    }
  }
  const Stages stages = find_stages(pipeline, roots, known, Choices::usual);
  for (const std::vector<TermId>& stage : stages.terms) {
    add_trades(work, pipeline, stage, row_axis);
    for (const TermId id : stage) add_arithmetic(work, stencil, stencil[id]);
  }
  work.shared_words = all_traded_words(pipeline, row_axis);
  work.live_words = most_live_words(pipeline, stages, known);
  for (const TermId id : stencil.terms.ids()) {
    if (stencil[id].kind == Kind::choose)
      ++(is_branch(pipeline, id, Choices::branch) ? work.branches : work.choices);
    for (const Tap& tap : stencil[id].operands)
      work.row_reach = std::max(work.row_reach, row_axis ? std::abs(tap.shift[*row_axis]) : 0);
  }
  return work;
}

int vector_lanes(const Stencil& stencil, const Place& place, DType dtype, int lanes) {
  const std::size_t last = stencil.extents.size() - 1;
  lanes &= -lanes;
  if (lanes == 1 || std::ranges::count(place.windows, last, &AxisWindow::axis) != 1) return 1;
  const auto suits = [&](const AxisWindow& window) {
    if (window.axis != last) return window.stride % lanes == 0;
    return window.stride == 1 && window.offset % lanes == 0 && window.extent % lanes == 0 &&
           (!stencil.periodic[last] || stencil.extents[last] % lanes == 0);
  };
  const bool is_aligned = lanes * itemsize(dtype) <= vector_bytes &&
                          std::ranges::all_of(place.windows, suits) &&
                          place.offset.is_multiple_of(lanes);
  return is_aligned ? lanes : vector_lanes(stencil, place, dtype, lanes / 2);
}

}  // namespace sinter::passes
