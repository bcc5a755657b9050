#include "passes/schedule/tiling_cost.hpp"

#include <algorithm>
#include <cmath>

#include "passes/schedule/cost_analysis.hpp"
#include "passes/schedule/staging.hpp"
#include "passes/schedule/tilings.hpp"

namespace sinter::passes {
namespace {

using graph::ceil_div;
using Kind = Instruction::Kind;

// Fitted together to an H200's timings, so none is a measurement by itself. Times are in clocks.
constexpr double instructions_per_clock = 6;
constexpr double warps_for_half_rate = 5.4;
constexpr double clocks_per_lone_instruction = 1.5;
constexpr double cache_bytes_per_clock = 60;
constexpr double clocks_per_stored_sector = 0.75;
constexpr double clocks_per_stored_line = 1.3;
constexpr double load_latency = 680;
constexpr double merge_latency = 1500;
constexpr double merged_bytes_per_clock = 140;
constexpr double instructions_per_batch = 44;
constexpr double instructions_per_checked_step = 27;
constexpr double instructions_per_tile = 90;
constexpr double instructions_to_revisit = 18;  // A term's share of those that end its few.
constexpr double weight_of_epilogues = 2.4;
constexpr double waste_of_short_lines = 0.16;
constexpr double slowdown_per_spill = 0.006;
constexpr double sharpness = 2.7;  // Of the maximum over the limits.

constexpr int spare_registers = 32;   // For addresses, counters and arithmetic.
constexpr int wanted_registers = 26;  // What the compiler would take beyond those.
constexpr double line_bytes = 128;

double real(std::integral auto count) { return static_cast<double>(count); }
int words(DType dtype) { return static_cast<int>(register_bytes(dtype) / 4); }

double instructions_in(const Kernel& kernel, const Section& section) {
  double instructions = 0;
  for (const Ref ref : section.code)
    instructions += kernel[ref].accesses_memory() ? 2 : instructions_of(kernel, kernel[ref]);
  return instructions;
}

// A sum takes in the product before it.
bool contracts(const Kernel& kernel, const Instruction& reduce) {
  const Instruction& term = kernel[reduce.operands[0]];
  return reduce.may_contract && (term.op == graph::Op::multiply || term.op == graph::Op::square);
}

class Estimate {
 public:
  Estimate(const ContractionWork& work, const Kernel& kernel, const GpuSchedule& schedule)
      : work_(work),
        kernel_(kernel),
        schedule_(schedule),
        tiling_(schedule.tiling.value()),
        warps_(real(schedule.block_threads() / warp_size)),
        batches_(real(ceil_div(ceil_div(kernel.row_length(), tiling_.depth),
                               kernel.is_nested() ? 1 : schedule.splits))),
        steps_(real(std::min<std::int64_t>(tiling_.depth, kernel.row_length())) /
               schedule.row_threads),
        traffic_(work.traffic + real(workspace_of(kernel, schedule).bytes)) {
    count_pairs();
    for (std::size_t side = 0; side < staged_sides(kernel, work.contraction, tiling_); ++side)
      count_staging(side);
    count_epilogue();
  }

  // Whichever is scarcest sets the pace.
  double clocks(const Hardware& hardware) const {
    const double blocks = real(ceil_div(schedule_.blocks(), hardware.multiprocessors));
    const double resident = real(blocks_at_once(work_, kernel_, schedule_, hardware));
    const double tiles =
        real(ceil_div(outer_tiles(kernel_, work_.contraction, tiling_), schedule_.splits));
    const double issuing = warps_ * instructions_ / instructions_per_clock * slowdown_by_spills() *
                           (1 + warps_for_half_rate / (std::min(blocks, resident) * warps_));
    const double life = (batches_ + 1) * load_latency + clocks_per_lone_instruction * instructions_;
    double sum = 0;
    for (const double limit :
         {blocks * tiles * issuing, blocks * tiles * warps_ * wavefronts_,
          blocks * tiles * cache_clocks_, std::ceil(blocks / resident) * tiles * life,
          traffic_ / hardware.each.bytes_per_clock / real(hardware.multiprocessors)}) {
      sum += std::pow(limit, sharpness);
    }
    return std::pow(sum, 1 / sharpness) + last_merge();
  }

 private:
  void count_pairs() {
    const double checked = real(kernel_.row_length() % tiling_.depth) / schedule_.row_threads;
    instructions_ += checked * instructions_per_checked_step +
                     batches_ * (instructions_per_batch + steps_ * (tiling_.patch() * work_.pair +
                                                                    4.0 / schedule_.unrolled));
    for (std::size_t which = 0; which < 2; ++which) {
      const Tiling::Side& side = tiling_.sides[which];
      const double reads =
          real(work_.contraction.sides[which].staged.size()) * side.each / side.lanes;
      instructions_ += batches_ * steps_ * reads;
      wavefronts_ +=
          batches_ * steps_ * std::max(reads, work_.sides[which].staged_words * side.each / 2.0);
    }
  }

  void count_staging(std::size_t which) {
    const Tiling::Side& side = tiling_.sides[which];
    const Contraction::Side& operands = work_.contraction.sides[which];
    const auto& [instructions, loaded_bytes, loaded_words, staged_words] = work_.sides[which];
    const double elements = batches_ * real(tiling_.share(which, schedule_.block_threads()));
    const double writes = real(operands.staged.size()) / (side.runs_along_sweep ? 1 : side.run);
    instructions_ += elements * (writes + instructions + 4.0 / side.run);
    wavefronts_ += elements * (staged_words + loaded_words);
    // Memory and the cache are both slower for pieces of under a line.
    const int length = side.runs_along_sweep ? tiling_.depth : side.extent();
    const double piece = loaded_bytes * length;
    cache_clocks_ += batches_ * side.extent() * tiling_.depth / length *
                     std::max(piece, piece / 2 + sector_bytes) / cache_bytes_per_clock;
    if (side.runs_along_sweep && length < kernel_.row_length() && piece < line_bytes) {
      traffic_ += real(kernel_.footprint(kernel_[operands.leader])) * waste_of_short_lines *
                  (line_bytes / piece - 1);
    }
  }

  void count_epilogue() {
    const double results = tiling_.patch();
    const int parts = schedule_.row_threads;
    const double moves = parts > 1 ? (2 + std::log2(parts)) * results *
                                         real(row_state_bytes(kernel_, schedule_, 1)) / 4
                                   : 0;
    instructions_ +=
        weight_of_epilogues * (instructions_per_tile + results * work_.epilogue + 2 * moves);
    wavefronts_ += results + moves;
    const Tiling::Side& columns = tiling_.columns();
    const double lines = std::max(warp_size / columns.threads, 2);  // That a warp's store reaches.
    for (const Ref ref : work_.contraction.epilogue.code) {
      const Instruction& store = kernel_[ref];
      if (store.kind != Kind::store) continue;
      const double stores =
          warps_ / parts * results /
          (stores_vectors(kernel_, work_.contraction, tiling_, store) ? columns.lanes : 1);
      const double sectors =
          std::ceil(warp_size / lines * columns.lanes * real(itemsize(store.dtype)) / sector_bytes);
      cache_clocks_ +=
          stores * lines * (clocks_per_stored_line + sectors * clocks_per_stored_sector);
    }
  }

  double slowdown_by_spills() const {
    const int allowed = std::min(registers_per_multiprocessor / schedule_.resident_blocks /
                                     schedule_.block_threads() / 8 * 8,
                                 255);
    const double wide_totals =
        kernel_.row_length() > longest_narrow_sum ? 1.7 * tiling_.patch() : 0;
    const double wanted = registers_for(work_, kernel_, schedule_) + wanted_registers + wide_totals;
    return 1 + slowdown_per_spill * std::max(wanted - allowed, 0.0);
  }

  // One block reads what all the others have left, a few states and eight blocks at a time.
  double last_merge() const {
    if (schedule_.splits == 1) return 0;
    const int sharing = kernel_.is_nested() ? tiling_.columns().threads : schedule_.row_threads;
    const std::int64_t waits = ceil_div(thread_state_bytes(kernel_, schedule_), sector_bytes) *
                               ceil_div(schedule_.splits, std::int64_t{8} * sharing);
    return real(3 + waits) * merge_latency +
           real(workspace_of(kernel_, schedule_).bytes / schedule_.kept_blocks) /
               merged_bytes_per_clock;
  }

  const ContractionWork& work_;
  const Kernel& kernel_;
  const GpuSchedule& schedule_;
  const Tiling& tiling_;
  double warps_;
  double batches_;  // Of one tile in one block.
  double steps_;    // Of one thread in one batch.
  double traffic_;
  // For one tile: of a warp, of a warp, and of the block.
  double instructions_ = 0;
  double wavefronts_ = 0;  // Turns of the shared memory, which the first-level cache takes too.
  double cache_clocks_ = 0;
};

}  // namespace

ContractionWork::ContractionWork(const Kernel& kernel, Contraction found)
    : contraction(std::move(found)), epilogue(instructions_in(kernel, contraction.epilogue)) {
  const Contraction& of = contraction;
  for (std::size_t which = 0; which < 2; ++which) {
    const Contraction::Side& operands = of.sides[which];
    Side& side = sides[which];
    side.instructions =
        instructions_in(kernel, section_for(kernel, operands.staged, operands.loads));
    for (const Ref ref : operands.loads) {
      side.loaded_bytes += static_cast<int>(itemsize(kernel[ref].dtype));
      side.loaded_words += words(kernel[ref].dtype);
    }
    for (const Ref ref : operands.staged) side.staged_words += words(kernel[ref].dtype);
  }
  const Table<Ref, KernelAxes> varying = varying_axes(kernel);
  for (const Ref ref : of.pairs.code) {
    const Instruction& any = kernel[ref];
    if (!varying[ref][of.sides[0].axis] || !varying[ref][of.sides[1].axis]) continue;
    if (any.kind == Kind::load) words_a_result += words(any.dtype);
    if (any.kind != Kind::reduce || !contracts(kernel, any))
      pair += instructions_of(kernel, any) * (graph::real_dtype(any.dtype) == float64 ? 2 : 1);
  }
  pair = std::max(pair, 1.0);
  for (const Ref ref : of.reductions) {
    const graph::Combiner state = state_of(kernel[ref].combiner);
    const int own = words(kernel[kernel[ref].operands[0]].dtype);
    const bool is_revisited =
        state == graph::Combiner::welford || state == graph::Combiner::sum_exp;
    revisits |= is_revisited;
    pair += is_revisited ? instructions_to_revisit : 0;
    words_a_result += is_revisited                                     ? 5 * own
                      : op_of(state) && state != graph::Combiner::prod ? own
                                                                       : 2 * own;
  }
  for (const Instruction& any : kernel.code) {
    if (any.accesses_memory() && !any.displacement) traffic += real(kernel.footprint(any));
  }
  if (of.is_symmetric) traffic -= real(kernel.footprint(kernel[of.sides[1].leader]));
}

int registers_for(const ContractionWork& work, const Kernel& kernel, const GpuSchedule& schedule) {
  const Tiling& tiling = schedule.tiling.value();
  std::int64_t registers = spare_registers + std::int64_t{tiling.patch()} * work.words_a_result;
  for (std::size_t which = 0; which < 2; ++which) {
    const Tiling::Side& side = tiling.sides[which];
    const std::int64_t elements = tiling.share(which, schedule.block_threads());
    registers += std::int64_t{side.each} * tiling.step * work.sides[which].staged_words;
    if (which >= staged_sides(kernel, work.contraction, tiling)) continue;
    registers += (side.run > 1 ? ceil_div(elements * work.sides[which].loaded_bytes, 4)
                               : elements * work.sides[which].loaded_words);
  }
  // Totals that are seldom touched may be spilled, but only a large patch's should be.
  if (kernel.row_length() > longest_narrow_sum && tiling.patch() <= 32 && !work.revisits)
    registers += tiling.patch();
  if (kernel.is_nested()) registers += thread_state_bytes(kernel, schedule) / 8;
  return static_cast<int>(registers);
}

std::int64_t blocks_at_once(const ContractionWork& work, const Kernel& kernel,
                            const GpuSchedule& schedule, const Hardware& hardware) {
  const std::int64_t shared =
      tile_bytes(kernel, work.contraction, schedule) + reserved_shared_bytes;
  return std::clamp<std::int64_t>(hardware.each.shared_bytes / shared, 1, schedule.resident_blocks);
}

double estimated_clocks(const ContractionWork& work, const Kernel& kernel,
                        const GpuSchedule& schedule, const Hardware& hardware) {
  return Estimate(work, kernel, schedule).clocks(hardware);
}

}  // namespace sinter::passes
