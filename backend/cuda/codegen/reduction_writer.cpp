#include "backend/cuda/codegen/reduction_writer.hpp"

#include <algorithm>

#include "backend/cuda/source/batches.hpp"
#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/section_writer.hpp"
#include "backend/cuda/source/states.hpp"

namespace sinter::cuda {
namespace {

using passes::Instruction;
using passes::number;
using passes::Ref;
using passes::Section;
using passes::Sharing;

using Kind = Instruction::Kind;

// Writes how threads find their rows and merge their reductions, around the kernel's sections.
class ReductionWriter {
 public:
  explicit ReductionWriter(KernelText& text)
      : text_(text),
        kernel_(text.kernel),
        schedule_(text.schedule),
        signature_(text.signature),
        out_(text.out),
        sections_(passes::sections(kernel_, schedule_.hold_rows)),
        workspace_(workspace_of(kernel_, schedule_)),
        by_column_(kernel_.traversal == passes::Traversal::columns),
        addressing_(text),
        code_(text, addressing_, sections_) {}

  void run() {
    code_.write(sections_[0], {});
    find_block();
    if (!schedule_.tile) addressing_.stage_in();
    find_threads();
    if (takes_shares()) {
      write_share();
    } else {
      write_turns();
    }
    addressing_.stage_out();
  }

 private:
  void write_turns() {
    const bool several = schedule_.turns > 1;
    const auto each_turn = out_.unrolled('t', several ? schedule_.turns : 0);
    out_.line("const int own_row = {}{};",
              several ? fmt::format("t * {} + ", schedule_.kept_threads) : "", row_in_turn());
    write_row("first_row + own_row");
  }

  // Neighbouring shares take neighbouring rows, so that the device goes through memory in order.
  void write_share() {
    auto stores =
        kernel_.code.ids() | std::views::filter([&](Ref ref) { return kernel_[ref].partials > 0; });
    for (const Ref store : stores) code_.declare_partials(store);
    out_.line("const int own_row = {};", row_in_turn());
    out_.line("const Index share = first_row + own_row;");
    if (schedule_.sharing == Sharing::cluster) {
      await_inboxes();
      out_.line("u32 turn = 0;");
    }
    {
      const auto each_row = out_.block(fmt::format(
          "SINTER_NO_UNROLL for (Index passed = 0; first_row + passed < {}; passed += {})",
          signature_.index("rows", kernel_.rows()),
          signature_.index("shares", kernel_.partials())));
      write_row("share + passed");
      if (schedule_.sharing == Sharing::cluster) out_.line("++turn;");
    }
    out_.line("constexpr bool live = true;");
    for_each_batch(text_, sweep_, [&](const Batch& batch) {
      for (const Ref store : stores) code_.store_partials(store, sweep_shape(batch));
    });
  }

  void write_row(std::string_view row) {
    find_row(row);
    code_.write(sections_[1], row_shape(schedule_.splits > 1));
    for (std::size_t i = 2; i < sections_.size(); i += 2) {
      out_.line("// Sweep {}", ++sweep_);
      write_sweep(sections_[i]);
      code_.write(sections_[i + 1], row_shape(schedule_.sharing == Sharing::cluster));
    }
  }

  bool takes_shares() const { return kernel_.partials() > 0; }

  void await_inboxes() {
    out_.line("__cluster_barrier_wait();  // Until all the inboxes are open.");
  }

  void open_inboxes() {
    const std::int64_t bytes = inbox_bytes(kernel_, schedule_);
    std::set<int> sweeps;
    for (const Instruction& any : kernel_.code) {
      if (any.kind != Kind::reduce || !sweeps.insert(any.stage).second) continue;
      text_.declare_shared("u8", fmt::format("received{}", any.stage),
                           bytes * (takes_shares() ? 2 : 1));
      out_.line("const Inbox<{1}, {2}, {3}> inbox{0} = {{received{0}}};", any.stage,
                schedule_.splits, schedule_.kept_threads, bytes);
      out_.line("inbox{}.open();", any.stage);
      if (takes_shares()) out_.line("inbox{}.for_turn(1).open();", any.stage);
    }
    out_.line("__cluster_barrier_arrive_relaxed();");
  }

  // The blocks of a cluster must be neighbours. Otherwise neighbours take neighbouring rows.
  void find_block() {
    if (schedule_.sharing == Sharing::none) {
      out_.line("const Index block = {};", text_.block);
    } else if (schedule_.sharing == Sharing::cluster) {
      open_inboxes();
      out_.line("const Index block = blockIdx.x / {0}, split = blockIdx.x % {0};",
                split_count(text_));
    } else {
      out_.line("Index split = blockIdx.x;");
      out_.line("const Index block = take_digit(split, {});",
                signature_.divisor("kept_blocks", schedule_.kept_blocks));
    }
    out_.line("const Index first_row = block * {};",
              schedule_.kept_threads * (takes_shares() ? 1 : schedule_.turns));
  }

  void find_threads() {
    const std::int64_t bytes = scratch_bytes(kernel_, schedule_);
    if (bytes > 0) text_.declare_shared("u8", "scratch", bytes);
    out_.line("const Row<{}, {}, {}> threads = {{{}}};", thread_stride(kernel_, schedule_),
              schedule_.row_threads, bytes, bytes > 0 ? "scratch" : "");
    out_.line("const int part = threads.part();");
  }

  // Which of the rows that a block takes together is this thread's.
  std::string row_in_turn() const {
    return by_column_ ? fmt::format("int(threadIdx.x % {})", schedule_.kept_threads)
                      : fmt::format("int(threadIdx.x / {})", schedule_.row_threads);
  }

  void find_row(std::string_view row) {
    out_.line("const Index row = {};", row);
    const bool is_padded = std::ranges::any_of(
        kernel_.lengths | std::views::take(kernel_.kept_axes), &graph::SymInt::varies);
    if (schedule_.kept_threads == 1 && !is_padded) {
      out_.line("constexpr bool live = true;");
      out_.line("Index position = row;");
    } else {
      const std::string rows = signature_.index("rows", kept_steps(kernel_, schedule_));
      out_.line("{}bool live = row < {};  // The others stay for the barriers.",
                is_padded ? "" : "const ", rows);
      out_.line("Index position = live ? row : {} - 1;", rows);
    }
    write_kept_coordinates(text_, "position");
    if (is_padded) out_.line("if (!__syncthreads_or(live)) return;");
  }

  // Along the rows of a column kernel, each lane is a row of its own.
  SectionShape row_shape(bool in_every_split = false) const {
    return {.lanes = by_column_ ? schedule_.lanes : 0,
            .ragged = by_column_ && schedule_.ragged,
            .may_act = in_every_split ? "live && part == 0 && split == 0" : "live && part == 0",
            .result_of = [this](Ref ref) { return states_->result(ref, own_lane()); }};
  }

  std::string_view own_lane() const { return by_column_ ? "l" : "0"; }

  // Threads beyond the last row may repeat its work, unless they could meet a bad index.
  SectionShape sweep_shape(const Batch& batch) {
    std::string in_range = batch.in_range;
    if (kernel_.follows_indices())
      in_range = in_range.empty() ? "live" : fmt::format("live && ({})", in_range);
    return {.items = batch.items,
            .lanes = schedule_.lanes,
            .ragged = batch.ragged,
            .position = batch.position,
            .in_range = std::move(in_range),
            .may_act = "live",
            .evicts = schedule_.whole_batches && sweep_ > 1 && sweep_ == kernel_.sweeps(),
            .write_coordinates = [this] { write_reduced_coordinates(text_, "at"); },
            .state_of = [this](Ref ref) { return states_->taker(ref, own_lane()); },
            .identity_of =
                [this](Ref ref) {
                  return state_type(kernel_[ref], kernel_[ref].dtype) + "::none().result()";
                },
            .write_scan = [this, items = batch.items](Ref ref) { write_scan(ref, items); }};
  }

  void write_sweep(const Section& section) {
    std::vector<Ref> reductions;
    std::ranges::copy_if(section.code, std::back_inserter(reductions),
                         [&](Ref ref) { return kernel_[ref].kind == Kind::reduce; });
    states_ =
        std::make_unique<States>(text_, sweep_, std::move(reductions),
                                 rows_per_thread(kernel_, schedule_), goes_in_order(text_, sweep_));
    for (const Ref ref : section.code) {
      if (kernel_[ref].kind != Kind::scan || schedule_.hold_rows) continue;
      out_.line("auto {} = Ends<{}>::none();", carry(ref),
                states_->for_each_row(states_->running_type(ref)));
    }
    states_->declare();
    for_each_batch(text_, sweep_,
                   [&](const Batch& batch) { write_batch(section, sweep_shape(batch)); });
    if (!states_->reductions().empty()) finish_reductions();
  }

  // A block's columns lie in one line, and its batch starts at `first`.
  void stage_tile() {
    const std::size_t along = kernel_.lane_axis();
    out_.line("Index corner = first_row;");
    out_.line(
        "const Index origin{} = take_digit(corner, {}) * {}, origin{} = first;", along,
        signature_.divisor(fmt::format("steps{}", along), steps_along(kernel_, schedule_, along)),
        schedule_.lanes, along + 1);
    out_.line("__syncthreads();  // Until the last tile has been read.");
    addressing_.stage_in();
  }

  void write_batch(const Section& section, SectionShape shape) {
    if (schedule_.tile) shape.stage_in = [this] { stage_tile(); };
    auto batched = states_->reductions() |
                   std::views::filter([&](Ref ref) { return states_->goes_by_batch(ref); });
    for (const Ref ref : batched) states_->declare_batch(ref);
    code_.write(section, shape);
    for (const Ref ref : batched) end_batch(ref, shape);
  }

  void end_batch(Ref ref, const SectionShape& shape) {
    const std::string batch = states_->batch(ref, own_lane());
    const std::string running = states_->running(ref, own_lane());
    for (int turn = 0; turn < revisits(kernel_[ref]); ++turn) {
      {
        const auto each_lane = out_.unrolled('l', row_shape().lanes);
        out_.line("{}.begin({}, {});", batch, turn, running);
      }
      code_.revisit(ref, shape, [&](std::string_view element) {
        return fmt::format("{}.retake({}, {});", batch, turn, element);
      });
    }
    const auto each_lane = out_.unrolled('l', row_shape().lanes);
    if (revisits(kernel_[ref]) > 0) return out_.line("{}.end({});", batch, running);
    states_->merge_batch(ref, own_lane());
  }

  // A scan runs again in each sweep that reads its row again.
  std::string carry(Ref ref) const { return fmt::format("carry{}_{}", number(ref), sweep_); }

  // The rows of all the blocks, which is how far apart the splits keep what they share.
  std::string pitch() {
    return signature_.index("pitch", schedule_.kept_blocks * schedule_.kept_threads);
  }

  void write_scan(Ref ref, int items) {
    const auto scope = out_.block("");
    const bool takes_stretch = by_column_ && scan_team(kernel_, schedule_) == 1;
    const int length = takes_stretch ? items : by_column_ ? 1 : schedule_.lanes;
    const Instruction& scan = kernel_[ref];
    out_.line("Scanned{}<{}, {}, {}, {}> scanned(threads, {});", scan.may_overflow ? "InRange" : "",
              scan.may_overflow ? std::string(type_name(scan.dtype)) : state_type(scan, scan.dtype),
              rows_per_thread(kernel_, schedule_), takes_stretch ? 1 : items, length,
              variable(ref));
    const std::string total = fmt::format("scanned.total_as<{}>()", states_->running_type(ref));
    if (schedule_.sharing == Sharing::decoupled_lookback) {
      const std::string links =
          signature_.workspace(fmt::format("links{}", number(ref)), workspace_.links.at(ref));
      out_.line("scanned.finish({}, look_back(threads, {}, {}, row, {}, split));", variable(ref),
                total, links, pitch());
    } else if (schedule_.hold_rows) {
      out_.line("scanned.finish({});", variable(ref));
    } else {
      out_.line("{0} = {{{0}.rest, merged({0}.rest, {1})}};", carry(ref), total);
      out_.line("scanned.finish({}, {});", variable(ref), carry(ref));
    }
  }

  void merge_in_cluster() {
    if (sweep_ == 1 && !takes_shares()) await_inboxes();
    out_.line("state{0} = inbox{0}{1}.merge(state{0}, own_row, part);", sweep_,
              takes_shares() ? ".for_turn(turn)" : "");
  }

  void merge_in_last_block() {
    out_.line("static_assert(sizeof state1 <= {});", thread_state_bytes(kernel_, schedule_));
    out_.line("auto* const left = reinterpret_cast<decltype(state1)*>({}) + row;",
              signature_.workspace("states", workspace_.states));
    out_.line("if (part == 0) left[split * {}] = state1;", pitch());
    out_.line("if (!finishes_last({} + block, {})) return;", signature_.counters(),
              split_count(text_));
    out_.line("state1 = collect(threads, left, {}, {});", split_count(text_), pitch());
  }

  void finish_reductions() {
    out_.line("state{0} = threads.merge(state{0});", sweep_);
    if (schedule_.sharing == Sharing::cluster) {
      merge_in_cluster();
    } else if (schedule_.splits > 1) {
      merge_in_last_block();
    }
    for (const Ref ref : states_->reductions()) {
      const std::string target = code_.declare_result(ref, row_shape());
      const auto each_lane = out_.unrolled('l', row_shape().lanes);
      out_.line("{} = {};", target, states_->result(ref, own_lane()));
    }
  }

  KernelText& text_;
  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  Signature& signature_;
  SourceWriter& out_;
  std::vector<Section> sections_;
  passes::Workspace workspace_;
  bool by_column_;
  Addressing addressing_;
  SectionWriter code_;

  int sweep_ = 0;
  std::unique_ptr<States> states_;  // Of this sweep.
};

}  // namespace

void write_reduction(KernelText& text) { ReductionWriter(text).run(); }

}  // namespace sinter::cuda
