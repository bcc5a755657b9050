#include "backend/cuda/codegen/tile_writer.hpp"

#include <algorithm>

#include "backend/cuda/codegen/tile_operands.hpp"
#include "backend/cuda/source/batches.hpp"
#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/states.hpp"
#include "passes/schedule/tilings.hpp"

namespace sinter::cuda {
namespace {

using passes::Instruction;
using passes::Ref;

// In the loops over a patch, `i` counts its rows and `l` its columns.
class TileWriter {
 public:
  explicit TileWriter(KernelText& text)
      : text_(text),
        kernel_(text.kernel),
        schedule_(text.schedule),
        tiling_(schedule_.tiling.value()),
        signature_(text.signature),
        out_(text.out),
        contraction_(passes::as_contraction(kernel_).value()),
        down_(contraction_.sides[0].axis),
        across_(contraction_.sides[1].axis),
        addressing_(text),
        code_(text, addressing_, {}),
        operands_(text, contraction_, code_),
        inner_(text, 1, contraction_.reductions, tiling_.patch(),
               kernel_.extents.size() == kernel_.kept_axes + 1),
        outer_(text, 2, contraction_.outer_reductions, keeps_rows() ? tiling_.rows().each : 1,
               kernel_.outer_axes.count() == 1) {}

  void run() {
    code_.write(passes::sections(kernel_, true)[0], {});
    text_.declare_shared("u8", "pool", tile_bytes(kernel_, contraction_, schedule_));
    signature_.index("terms", kernel_.row_length());
    find_threads();
    out_.line("Index block = {};", text_.block);
    if (schedule_.splits > 1) {
      out_.line("Index split = block;");
      out_.line("block = take_digit(split, {});",
                signature_.divisor("kept_blocks", schedule_.kept_blocks));
    }
    find_tile("block", ~kernel_.outer_axes);
    if (kernel_.is_nested()) return write_nested();
    write_sweep();
    out_.line("const Row<{}, {}, sizeof pool> threads = {{pool}};", schedule_.kept_threads,
              schedule_.row_threads);
    merge(inner_, schedule_.kept_threads, fmt::format("threadIdx.x % {}", schedule_.kept_threads));
    out_.line("if (part > 0) return;");
    write_epilogue();
  }

 private:
  bool keeps_rows() const { return !kernel_.outer_axes[down_]; }

  // Shared memory serves a warp's vectors twice as fast if neighbouring threads read the same one.
  int lines_interleaved() const { return std::min(tiling_.rows().threads, 2); }

  void find_threads() {
    const auto& [rows, columns] = tiling_.sides;
    out_.line(
        "const TileSide<{0}, {1}, {2}> down = {{int(threadIdx.x % {3} + threadIdx.x / {4} * {3} % "
        "{0})}};",
        rows.threads, rows.each, rows.lanes, lines_interleaved(),
        lines_interleaved() * columns.threads);
    out_.line("const TileSide<{0}, {1}, {2}> across = {{int(threadIdx.x / {3} % {0})}};",
              columns.threads, columns.each, columns.lanes, lines_interleaved());
    out_.line("const int part = {};", schedule_.row_threads > 1
                                          ? fmt::format("threadIdx.x / {}", schedule_.kept_threads)
                                          : "0");
  }

  // Declares the coordinates or origins that the tile `number` has along some of the kept axes.
  void find_tile(std::string_view number, passes::KernelAxes axes) {
    const std::string rest = fmt::format("rest_of_{}", number);
    out_.line("Index {} = {};", rest, number);
    const auto digit = [&](std::size_t axis) {
      return fmt::format("take_digit({}, {})", rest,
                         signature_.divisor(fmt::format("tiles{}", axis),
                                            tiles_along(kernel_, contraction_, tiling_, axis)));
    };
    for (const std::size_t side : {1U, 0U}) {
      const std::size_t axis = contraction_.sides[side].axis;
      if (axes[axis])
        out_.line("const Index origin{} = {} * {};", axis, digit(axis),
                  tiling_.sides[side].extent());
    }
    for (std::size_t axis = kernel_.kept_axes; axis-- > 0;) {
      if (axes[axis] && axis != down_ && axis != across_)
        out_.line("const Index c{} = {};", axis, digit(axis));
    }
  }

  // A result past an end repeats the last one's loads, and goes nowhere.
  void find_in_patch(std::size_t side, std::string_view index, bool is_whole = false) {
    const std::size_t axis = contraction_.sides[side].axis;
    out_.line("const bool live{0} = {4}origin{0} + {1}.place({2}) < {3};", axis, side_names[side],
              index, text_.extent(axis), is_whole ? "true || " : "");
    out_.line("const Index c{0} = live{0} ? origin{0} + {1}.place({2}) : {3} - 1;", axis,
              side_names[side], index, text_.extent(axis));
  }

  std::string in_patch() const { return fmt::format("i * {} + l", tiling_.columns().each); }

  std::vector<Ref> batched(const States& states) const {
    std::vector<Ref> found;
    std::ranges::copy_if(states.reductions(), std::back_inserter(found), [&](Ref ref) {
      return states.goes_by_batch(ref) && revisits(kernel_[ref]) == 0;
    });
    return found;
  }

  // A reduction that revisits its elements takes `count` of them together.
  void declare_waiting(const States& states, int count) {
    for (const Ref ref : states.reductions()) {
      if (revisits(kernel_[ref]) == 0) continue;
      out_.line("Chunk<Waiting<{}>, {}> {}_waiting = {{}};",
                type_name(kernel_[kernel_[ref].operands[0]].dtype), count, variable(ref));
    }
  }

  std::string taker(const States& states, Ref ref, std::string_view row, char place) const {
    return revisits(kernel_[ref]) > 0 ? fmt::format("{}_waiting[{}]", variable(ref), place)
                                      : states.taker(ref, row);
  }

  void take_waiting(const States& states, std::string_view row) {
    for (const Ref ref : states.reductions()) {
      if (revisits(kernel_[ref]) == 0) continue;
      out_.line("take_batch<{}, {}>({}, {}_waiting);", states.batch_type(ref),
                revisits(kernel_[ref]), states.running(ref, row), variable(ref));
    }
  }

  // The first turn of the loop only loads.
  void write_sweep() {
    inner_.declare();
    for (const Ref ref : batched(inner_)) inner_.declare_batch(ref);
    operands_.declare();
    const bool is_split = schedule_.splits > 1 && !kernel_.is_nested();
    out_.line("const Index pace = {}{};", is_split ? split_count(text_) + " * " : "",
              tiling_.depth);
    out_.line("int turn = 0;");
    const auto each_batch = out_.block(fmt::format(
        "SINTER_NO_UNROLL for (Index first = {} * {} - pace; first < terms; first += pace, ++turn)",
        is_split ? "split" : "0", tiling_.depth));
    out_.line("const Index next = first + pace;");
    out_.line("const int half = turn % 2;");
    {
      const auto if_more = out_.if_block("next < terms");
      operands_.load();
    }
    {
      const auto if_staged = out_.if_block("first >= 0");
      write_batch();
    }
    {
      const auto if_more = out_.if_block("next < terms");
      operands_.stage();
    }
    widen_totals();
    out_.line("__syncthreads();");
  }

  void write_batch() {
    const int together = schedule_.row_threads * tiling_.step;
    {
      const auto if_whole =
          out_.if_block(schedule_.ragged ? fmt::format("first + {} <= terms", tiling_.depth) : "");
      const auto each_step =
          out_.block(fmt::format("SINTER_PRAGMA(unroll {}) for (int s = 0; s < {}; ++s)",
                                 schedule_.unrolled, tiling_.depth / together));
      out_.line("const int k = s * {} + part * {};", together, tiling_.step);
      write_pairs(tiling_.step);
    }
    if (!schedule_.ragged) return;
    const auto otherwise = out_.block("else");
    const auto each_step = out_.block(fmt::format(
        "SINTER_NO_UNROLL for (int k = part; first + k < terms; k += {})", schedule_.row_threads));
    write_pairs(1);
  }

  void write_pairs(int steps) {
    operands_.read(steps);
    const auto each_row = out_.unrolled('i', tiling_.rows().each);
    find_in_patch(0, "i");
    const auto each_column = out_.unrolled('l', tiling_.columns().each);
    find_in_patch(1, "l");
    declare_waiting(inner_, steps);
    {
      const auto each_step = out_.unrolled('j', steps);
      out_.line("Index at = first + k + j;");
      write_reduced_coordinates(text_, "at");
      code_.write(contraction_.pairs,
                  {.state_of = [&](Ref ref) { return taker(inner_, ref, in_patch(), 'j'); }});
    }
    take_waiting(inner_, in_patch());
  }

  void widen_totals() {
    const std::vector<Ref> narrow = batched(inner_);
    if (narrow.empty()) return;
    const int batches =
        std::max(passes::longest_narrow_sum * schedule_.row_threads / tiling_.depth, 1);
    const auto if_due =
        out_.if_block(fmt::format("turn % {0} == {0} - 1 || next >= terms", batches));
    const auto each_result = out_.unrolled('i', tiling_.patch());
    for (const Ref ref : narrow) {
      inner_.merge_batch(ref, "i");
      out_.line("{} = {}::none();", inner_.batch(ref, "i"), inner_.batch_type(ref));
    }
  }

  // Among the `threads` and the blocks that share results. A block has `count` sets of states.
  void merge(const States& states, int count, std::string_view own) {
    const std::string& name = states.name();
    out_.line("merge_threads(threads, {});", name);
    if (schedule_.splits == 1) return;
    out_.line("static_assert(sizeof {} <= {});", name, thread_state_bytes(kernel_, schedule_));
    out_.line(
        "if (!merge_splits(threads, {}, {}, block * {} + Index({}), {}, split, {}, {} + block)) "
        "return;",
        name, signature_.workspace("states", 0), count, own,
        signature_.index("pitch", schedule_.kept_blocks * count), split_count(text_),
        signature_.counters());
  }

  bool stores_vectors(const Instruction& any) const {
    return passes::stores_vectors(kernel_, contraction_, tiling_, any);
  }

  // In a tile that `is_whole`, no column lies past the end.
  void write_epilogue(bool is_whole = false) {
    const int lanes = tiling_.columns().lanes;
    const std::string_view outer_row = keeps_rows() ? "i" : "0";
    auto vectors = contraction_.epilogue.code |
                   std::views::filter([&](Ref ref) { return stores_vectors(kernel_[ref]); });
    const auto each_row = out_.unrolled('i', tiling_.rows().each);
    find_in_patch(0, "i");
    declare_waiting(outer_, tiling_.columns().each);
    {
      const auto each_chunk = out_.unrolled('g', tiling_.columns().each / lanes);
      for (const Ref ref : vectors)
        out_.line("Chunk<{}, {}> {};", type_name(kernel_[ref].dtype), lanes, variable(ref));
      {
        const auto each_lane = out_.unrolled('e', lanes);
        out_.line("const int l = g * {} + e;", lanes);
        write_result(outer_row, is_whole);
      }
      find_in_patch(1, fmt::format("g * {}", lanes));
      for (const Ref ref : vectors) {
        out_.line("if (live{} && live{}) store_vector({}, {});", down_, across_,
                  addressing_.start(ref), variable(ref));
      }
    }
    take_waiting(outer_, outer_row);
  }

  void write_result(std::string_view outer_row, bool is_whole) {
    find_in_patch(1, "l", is_whole);
    const std::string live = fmt::format("live{} && live{}", down_, across_);
    const auto if_live = out_.if_block(kernel_.follows_indices() ? live : "");
    for (const Ref ref : inner_.reductions()) code_.bind(ref, inner_.result(ref, in_patch()));
    code_.write(contraction_.epilogue,
                {.may_act = live,
                 .may_take = keeps_rows() ? fmt::format("live{}", across_) : live,
                 .state_of = [&](Ref ref) { return taker(outer_, ref, outer_row, 'l'); },
                 .result_of = [&](Ref ref) { return inner_.result(ref, in_patch()); },
                 .hold_back =
                     [&](Ref ref) {
                       if (!stores_vectors(kernel_[ref])) return std::string();
                       return fmt::format("{}[e] = {};", variable(ref),
                                          code_.name_of(kernel_[ref].operands[0]));
                     }});
  }

  // A block goes through the tiles along the outer axes, and its threads then merge their states.
  void write_nested() {
    const int rows = keeps_rows() ? tiling_.rows().each : 1;
    outer_.declare();
    {
      const bool is_split = schedule_.splits > 1;
      const auto each_tile = out_.block(fmt::format(
          "SINTER_NO_UNROLL for (Index tile = {}; tile < {}; tile += {})", is_split ? "split" : "0",
          signature_.index("tiles", outer_tiles(kernel_, contraction_, tiling_)),
          is_split ? split_count(text_) : "1"));
      find_tile("tile", kernel_.outer_axes);
      write_sweep();
      for (const Ref ref : batched(outer_)) outer_.declare_batch(ref);
      {
        const auto if_whole = out_.if_block(fmt::format(
            "origin{} + {} <= {}", across_, tiling_.columns().extent(), text_.extent(across_)));
        write_epilogue(true);
      }
      {
        const auto otherwise = out_.block("else");
        write_epilogue();
      }
      const auto each_row = out_.unrolled('i', rows);
      for (const Ref ref : batched(outer_)) outer_.merge_batch(ref, "i");
    }
    out_.line("const Row<{}, {}, sizeof pool> threads = {{pool}};",
              keeps_rows() ? lines_interleaved() : 1,
              keeps_rows() ? tiling_.columns().threads : schedule_.kept_threads);
    merge(outer_, keeps_rows() ? tiling_.rows().threads : 1, keeps_rows() ? "down.thread" : "0");
    out_.line("if (threads.part() > 0) return;");
    const auto each_row = out_.unrolled('i', rows);
    if (keeps_rows()) find_in_patch(0, "i");
    const auto if_live = out_.if_block(keeps_rows() ? fmt::format("live{}", down_) : "");
    for (const Ref ref : outer_.reductions()) code_.bind(ref, outer_.result(ref, "i"));
    code_.write(contraction_.conclusion,
                {.result_of = [&](Ref ref) { return outer_.result(ref, "i"); }});
  }

  KernelText& text_;
  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  const passes::Tiling& tiling_;
  Signature& signature_;
  SourceWriter& out_;
  passes::Contraction contraction_;
  std::size_t down_;
  std::size_t across_;
  Addressing addressing_;
  SectionWriter code_;
  TileOperands operands_;
  States inner_;
  States outer_;
};

}  // namespace

void write_tiles(KernelText& text) { TileWriter(text).run(); }

}  // namespace sinter::cuda
