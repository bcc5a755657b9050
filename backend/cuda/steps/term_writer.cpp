#include "backend/cuda/steps/term_writer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/source/custom_source.hpp"
#include "backend/cuda/source/op_source.hpp"
#include "passes/ir/gpu_schedule.hpp"
#include "passes/steps/step_work.hpp"

namespace sinter::cuda {
namespace {

using graph::Op;
using passes::Choices;
using passes::Range;
using passes::Tap;
using passes::Term;
using passes::TermId;
using Kind = Term::Kind;

std::string variable(TermId id, std::int64_t delay = 0) {
  return delay == 0 ? fmt::format("t{}", number(id)) : fmt::format("t{}_{}", number(id), delay);
}

std::string custom_name(TermId id, const Term& term) {
  return fmt::format("custom{}_{}", number(id), term.custom->name);
}

std::string either(const std::string& condition, const std::string& a, const std::string& b) {
  return condition.empty() ? a : fmt::format("{} ? {} : {}", condition, a, b);
}

Range widened(Range range, std::int64_t by) {
  return {std::min(range.low, by), std::max(range.high, by)};
}

}  // namespace

std::string custom_definitions(const passes::Stencil& stencil) {
  std::string text;
  for (const TermId id : stencil.terms.ids()) {
    if (stencil[id].custom)
      text += custom_definition(*stencil[id].custom, custom_name(id, stencil[id]));
  }
  return text;
}

TermWriter::TermWriter(const passes::Pipeline& pipeline, TileFrame& frame, Signature& signature,
                       SourceWriter& out, Choices choices)
    : pipeline_(pipeline),
      stencil_(pipeline.stencil()),
      patches_(frame.patches()),
      frame_(frame),
      signature_(signature),
      out_(out),
      choices_(choices),
      scope_{passes::Table<TermId, bool>(stencil_.terms.size())},
      is_in_stage_(stencil_.terms.size()) {}

// Those that reach other threads on the usual path.
void TermWriter::add_reads(Reads& reads, std::span<const TermId> users) const {
  for (const TermId id : users) {
    const Term& user = stencil_[id];
    for (const Tap& tap : user.operands) {
      if (pipeline_.is_sideways(tap) && (user.kind != Kind::choose || &tap == &user.usual()))
        reads.push_back({id, tap});
    }
  }
}

void TermWriter::write_uniforms(const std::function<bool(TermId)>& test) {
  for (const TermId id : stencil_.terms.ids()) {
    if (stencil_[id].is_uniform() && test(id))
      out_.line("{} {} = {};", type_name(stencil_[id].dtype), variable(id), expression(id));
  }
}

void TermWriter::declare_patch(TermId id, std::int64_t delay) {
  std::int64_t row_room = 0;
  std::int64_t lane_room = 0;
  for (const Term& user : stencil_.terms) {
    for (const Tap& tap : user.operands) {
      if (tap.term != id) continue;
      row_room = std::max(row_room, std::abs(rows_of(tap)));
      lane_room = std::max(lane_room, std::abs(tap.shift.back()));
    }
  }
  out_.line("Patch<{}, {}, {}, {}, {}> {}{};", type_name(stencil_[id].dtype), patches_.rows,
            patches_.lanes, row_room, lane_room, variable(id, delay), delay > 0 ? " = {}" : "");
  if (delay == 0) scope_.is_patch[id] = true;
}

void TermWriter::declare_delays() {
  for (const TermId id : stencil_.terms.ids()) {
    for (std::int64_t delay = 1; delay <= pipeline_.longest_delay(id); ++delay)
      declare_patch(id, delay);
  }
}

void TermWriter::advance_delays() {
  for_each_point([&] {
    for (const TermId id : stencil_.terms.ids()) {
      for (std::int64_t delay = pipeline_.longest_delay(id); delay > 0; --delay)
        out_.line("{}(r, l) = {}(r, l);", variable(id, delay), variable(id, delay - 1));
    }
  });
}

void TermWriter::for_each_point(const std::function<void()>& statements) {
  write_points({}, statements);
}

void TermWriter::write(std::span<const TermId> roots, const std::function<void(TermId)>& done) {
  const passes::Stages stages = find_stages(pipeline_, roots, scope_.is_patch, choices_);
  if (!stages.terms.empty()) write_loads(stages.terms[0]);
  // The planes that have waited are all there already, so one barrier serves them.
  Reads waiting;
  for (const std::vector<TermId>& stage : stages.terms) add_reads(waiting, stage);
  std::erase_if(waiting, [&](const Read& any) { return pipeline_.delay(any.user, any.tap) == 0; });
  trade_rows(waiting);
  for (const std::vector<TermId>& stage : stages.terms) {
    write_stage(stage, stages);
    for (const TermId id : stage) {
      if (done && std::ranges::count(roots, id) > 0) done(id);
    }
  }
}

// Those that depend on no other point's terms start first, and together.
void TermWriter::write_loads(std::span<const TermId> terms) {
  for (const TermId id : terms) {
    const Term& term = stencil_[id];
    if (term.kind == Kind::load && !scope_.is_patch[id] &&
        (term.operands.empty() || stencil_[term.operands[0].term].is_uniform()))
      write_load(id);
  }
}

void TermWriter::write_stage(std::span<const TermId> terms, const passes::Stages& stages) {
  write_loads(terms);
  std::vector<TermId> by_points, branches;
  for (const TermId id : terms) {
    if (!scope_.is_patch[id])
      (is_branch(pipeline_, id, choices_) ? branches : by_points).push_back(id);
  }
  Reads reads;
  add_reads(reads, by_points);
  for (const TermId id : by_points) {
    if (stages.is_kept[id]) declare_patch(id);
    is_in_stage_[id] = true;
  }
  if (!by_points.empty()) {
    write_points(reads, [&] {
      for (const TermId id : by_points) {
        if (stages.is_kept[id]) {
          out_.line("{} = {};", at_point(id), expression(id));
        } else {
          out_.line("const {} {} = {};", type_name(stencil_[id].dtype), variable(id),
                    expression(id));
        }
      }
    });
  }
  for (const TermId id : by_points) is_in_stage_[id] = false;
  for (const TermId id : branches) write_branch(id);
}

bool TermWriter::is_written(TermId user, const Tap& tap) const {
  return stencil_[tap.term].is_uniform() || scope_.is_patch[tap.term] || is_in_stage_[tap.term] ||
         pipeline_.delay(user, tap) > 0;
}

std::string TermWriter::rare_points(TermId choice, std::int64_t ahead) {
  const Term& term = stencil_[choice];
  const std::string inside = frame_.inside(term.place.windows, pipeline_.lead(choice) + ahead);
  return fmt::format("{}Mask({})", term.is_thin ? "" : "~", inside.empty() ? "-1" : inside);
}

// A wall is loaded only where it is chosen.
std::string TermWriter::points_loaded(TermId load) {
  const std::int64_t lead = pipeline_.lead(load);
  const std::optional choice = pipeline_.only_chooser(load);
  return all_of({frame_.inside(stencil_[load].place.windows, lead),
                 choice ? rare_points(*choice, lead - pipeline_.lead(*choice)) : ""},
                " & ");
}

void TermWriter::write_branch(TermId id) {
  const Term& term = stencil_[id];
  const std::int64_t lead = pipeline_.lead(id);
  declare_patch(id);
  write_points({{id, term.usual()}},
               [&] { out_.line("{} = {};", at_point(id), read(id, term.usual())); });

  const Scope outer = scope_;
  const auto if_needed = out_.if_block(
      term.is_thin ? frame_.is_touched(term.place.windows, lead)
                   : fmt::format("!({})", frame_.is_covered(term.place.windows, lead)));
  if (pipeline_.delay(id, term.rare()) == 0) write({&term.rare().term, 1});
  const std::string chosen = rare_points(id);
  {
    // Few warps have any of a wall, but all of a warp's threads must take part in a shuffle.
    const Reads reads{{id, term.rare()}};
    trade_rows(reads);
    const auto if_any = out_.if_block(term.rare().shift.back() == 0 ? chosen + " != 0" : "");
    write_points(reads, [&] {
      out_.line("if ({}) {} = {};", frame_.has(chosen), at_point(id), read(id, term.rare()));
    });
  }
  scope_ = outer;
}

void TermWriter::write_load(TermId id) {
  const Term& term = stencil_[id];
  declare_patch(id);
  if (pipeline_.only_chooser(id)) {
    return for_each_point([&] {
      out_.line("if ({}) {} = {};", frame_.has(points_loaded(id)), at_point(id), element_of(id));
    });
  }
  const int width =
      term.operands.empty() ? vector_lanes(stencil_, term.place, term.dtype, patches_.lanes) : 1;
  if (width == 1)
    return for_each_point([&] { out_.line("{} = {};", at_point(id), expression(id)); });
  const auto each_row = out_.unrolled('r', patches_.rows);
  const auto each_vector = each_vector_of(width);
  out_.line("{}.set_vector(r, l, {});", variable(id),
            either(frame_.has(points_loaded(id)),
                   fmt::format("load_vector<{}>(&{})", width, element_of(id)),
                   fmt::format("Vector<{}, {}>()", type_name(term.dtype), width)));
}

SourceWriter::Block TermWriter::each_vector_of(int width) {
  return out_.block(
      fmt::format("SINTER_UNROLL for (int l = 0; l < {}; l += {})", patches_.lanes, width));
}

void TermWriter::store(const passes::Place& to, TermId id, const std::string& condition,
                       const std::string& further) {
  const DType dtype = stencil_[id].dtype;
  const std::int64_t lead = pipeline_.lead(id);
  // Clear tiles may finish their fields in another order, so their pointers have other names.
  const std::string name =
      fmt::format("{}{}", choices_ == Choices::usual ? "clear_out" : "out", stores_++);
  const std::string array =
      signature_.pointer(type_name(dtype), name, address(to.array, to.offset));
  const std::string target = frame_.element(array + further, to.windows, lead);
  if (to.windows.empty()) {
    const auto if_first = out_.if_block(all_of({condition, "blockIdx.x == 0 && threadIdx.x == 0"}));
    return out_.line("{} = {};", target, at_point(id));
  }
  const auto if_wanted = out_.if_block(condition);
  const std::string is_stored =
      frame_.has(all_of({frame_.kept(lead), frame_.inside(to.windows, lead)}, " & "));
  const int width = scope_.is_patch[id] ? vector_lanes(stencil_, to, dtype, patches_.lanes) : 1;
  const auto each_row = out_.unrolled('r', patches_.rows);
  const auto each_vector = each_vector_of(width);
  const auto if_stored = out_.if_block(is_stored);
  if (width == 1) return out_.line("{} = {};", target, at_point(id));
  out_.line("store_vector(&{}, {}.chunk<{}>(r, l));", target, variable(id), width);
}

// A trade writes one half of shared memory while slower warps may still be reading the other. If
// there is room for only one half, it waits for them.
void TermWriter::trade_rows(const Reads& reads) {
  std::map<Source, Range> wanted;
  for (const auto& [user, tap] : reads) {
    const Source source{tap.term, pipeline_.delay(user, tap)};
    Range& taken = scope_.rows_taken[source];
    if (rows_of(tap) < taken.low || rows_of(tap) > taken.high)
      wanted[source] = taken = widened(taken, rows_of(tap));
  }
  if (wanted.empty()) return;
  const int threads = patches_.warps * passes::warp_size;
  const auto for_each_source = [&](std::string_view verb) {
    int offset = 0;
    for (const auto& [source, rows] : wanted) {
      out_.line("{}.{}_rows<{}, {}, {}>(shared + half + {});",
                variable(source.first, source.second), verb, -rows.low, rows.high, threads, offset);
      offset += static_cast<int>((rows.high - rows.low) * itemsize(stencil_[source.first].dtype)) *
                patches_.lanes * threads;
    }
    shared_bytes_ = std::max(shared_bytes_, offset);
  };
  out_.line("if (half_bytes == 0) __syncthreads();");
  for_each_source("offer");
  out_.line("__syncthreads();");
  for_each_source("take");
  out_.line("half = half_bytes - half;");
}

// Lanes are fetched row by row, so that few wait in registers.
void TermWriter::write_points(const Reads& reads, const std::function<void()>& statements) {
  struct Side {
    std::int64_t reach;
    Range rows;
  };
  trade_rows(reads);
  std::map<std::pair<Source, bool>, Side> sides;
  for (const auto& [user, tap] : reads) {
    const std::int64_t by = tap.shift.back();
    if (by == 0) continue;
    Side& side = sides
                     .try_emplace({{tap.term, pipeline_.delay(user, tap)}, by > 0},
                                  Side{by, {rows_of(tap), rows_of(tap)}})
                     .first->second;
    side = {std::abs(by) > std::abs(side.reach) ? by : side.reach,
            widened(side.rows, rows_of(tap))};
  }
  const auto each_row = out_.unrolled('r', patches_.rows);
  for (const auto& [which, side] : sides) {
    out_.line("{}.take_lanes<{}, {}, {}>(r);", variable(which.first.first, which.first.second),
              side.reach, side.rows.low, side.rows.high);
  }
  const auto each_lane = out_.unrolled('l', patches_.lanes);
  statements();
}

std::int64_t TermWriter::rows_of(const Tap& tap) const {
  return patches_.row_axis ? tap.shift[*patches_.row_axis] : 0;
}

std::string TermWriter::at_point(TermId id) const {
  return scope_.is_patch[id] ? variable(id) + "(r, l)" : variable(id);
}

std::string TermWriter::read(TermId user, const Tap& tap) {
  const TermId id = tap.term;
  const std::int64_t delay = pipeline_.delay(user, tap);
  if (delay > 0 || scope_.is_patch[id])
    return fmt::format("{}(r + {}, l + {})", variable(id, delay), rows_of(tap), tap.shift.back());
  return variable(id);
}

std::string TermWriter::element_of(TermId id) {
  const Term& term = stencil_[id];
  const std::string array = signature_.pointer(fmt::format("const {}", type_name(term.dtype)),
                                               fmt::format("in{}", number(id)),
                                               address(term.place.array, term.place.offset));
  const std::string further = term.operands.empty() ? "" : " + " + read(id, term.operands[0]);
  return frame_.element(array + further, term.place.windows, pipeline_.lead(id));
}

// A rare operand that has not been written is a load, which is made only where it is chosen.
std::string TermWriter::choice(TermId id) {
  const Term& term = stencil_[id];
  const TermId rare = term.rare().term;
  const bool is_there = is_written(id, term.rare());
  const std::string chosen =
      is_there ? rare_points(id) : all_of({rare_points(id), points_loaded(rare)}, " & ");
  return either(frame_.has(chosen), is_there ? read(id, term.rare()) : element_of(rare),
                read(id, term.usual()));
}

std::string TermWriter::expression(TermId id) {
  const Term& term = stencil_[id];
  const std::string_view type = type_name(term.dtype);
  const std::vector<passes::AxisWindow>& windows = term.place.windows;
  const std::int64_t lead = pipeline_.lead(id);
  switch (term.kind) {
    case Kind::number: return signature_.number(fmt::format("number{}", number(id)), term.number);
    case Kind::index: return fmt::format("i64({})", frame_.index(windows[0], lead));
    case Kind::load:
      return either(frame_.has(points_loaded(id)), element_of(id), fmt::format("{}{{}}", type));
    case Kind::choose: return choices_ == Choices::usual ? read(id, term.usual()) : choice(id);
    case Kind::check:
      return fmt::format("check_index({}, {}, {} < {}, {})", read(id, term.operands[0]),
                         signature_.integer(fmt::format("limit{}", number(id)), term.extent),
                         term.step, signature_.pass_steps(),
                         signature_.fault(passes::Ref(number(id)),
                                          {.kind = {}, .dtype = int64, .array = term.place.array}));
    case Kind::apply: break;
  }
  std::vector<std::string> operands;
  operands.reserve(term.operands.size());
  for (const Tap& tap : term.operands) operands.push_back(read(id, tap));
  if (term.op == Op::copy) return operands[0];
  return fmt::format("{}({})",
                     term.custom ? custom_name(id, term) : function_for(term.op, term.dtype),
                     fmt::join(operands, ", "));
}

}  // namespace sinter::cuda
