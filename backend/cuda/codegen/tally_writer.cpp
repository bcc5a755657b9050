#include "backend/cuda/codegen/tally_writer.hpp"

#include <bit>

#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/section_writer.hpp"

namespace sinter::cuda {
namespace {

using graph::ceil_div;
using graph::Op;
using passes::Ref;
using Method = passes::Tally::Method;

class TallyWriter {
 public:
  explicit TallyWriter(KernelText& text)
      : text_(text),
        kernel_(text.kernel),
        schedule_(text.schedule),
        tally_(schedule_.tally.value()),
        signature_(text.signature),
        out_(text.out),
        store_(store_of(kernel_)),
        sections_(passes::sections(kernel_, true)),
        addressing_(text),
        code_(text, addressing_, sections_),
        low_(kernel_.reach(store_.address).low < 0
                 ? signature_.index("low", kernel_.reach(store_.address).low)
                 : "0"),
        target_(signature_.array(Ref(kernel_.code.size() - 1), store_) + " + " + low_) {
    out_.line("using Sum = Total<{}, {}>;", type_name(store_.dtype), store_.op == Op::add_pairs);
  }

  void write() {
    code_.write(sections_[0], {});
    declare_tally();
    tally_.team > 1 ? write_lines() : write_chunks();
    const bool is_atomic = tally_.method == Method::counts || tally_.method == Method::majority;
    if (is_atomic) out_.line("tally.finish();");
    if (!tally_.keeps_copies()) return;
    out_.line("{}.finish([&](int place, Sum total) {{ {} }});", is_atomic ? "shared" : "tally",
              schedule_.blocks() > 1
                  ? fmt::format("{}[i64({}) * span + place] = total;", workspace(), text_.block)
                  : fmt::format("total.add_to({} + place);", target_));
  }

  Grid write_ending() {
    constexpr int threads = passes::usual_block;
    constexpr int places = 4;
    out_.line("using Threads = Row<{}, {}, {} * sizeof(Sum)>;", places, threads / places,
              places * threads / passes::warp_size);
    text_.declare_shared("u8", "scratch",
                         places * threads / passes::warp_size * itemsize(store_.dtype));
    out_.line("const Index place = blockIdx.x * {0} + threadIdx.x % {0};", places);
    out_.line(
        "const Sum total = collect(Threads{{scratch}}, {0} + minimum(place, {1} - 1), {2}, {1});",
        workspace(), span(), signature_.index("blocks", schedule_.blocks()));
    out_.line("if (Threads::part() == 0 && place < span) total.add_to({} + place);", target_);
    return Grid::of(ceil_div(store_.extent.planned(), places), threads);
  }

 private:
  std::string span() { return signature_.index("span", store_.extent); }
  std::string workspace() {
    return fmt::format("reinterpret_cast<Sum*>({})", signature_.workspace("left", 0));
  }

  std::string term() const {
    const std::string& value = code_.name_of(store_.operands[0]);
    return store_.op == Op::subtract ? fmt::format("negate({})", value) : value;
  }

  void declare_tally() {
    if (tally_.room == 0) return out_.line("Majority<Sum> tally = {{{}}};", target_);
    if (tally_.method == Method::counts) {
      text_.declare_shared("u32", "counts", tally_.room);
      out_.line("Counts<{}> tally = {{counts, int({}), {}, {}}};", type_name(store_.dtype), span(),
                target_, term());
      return out_.line("tally.clear();");
    }
    text_.declare_shared(type_name(store_.dtype), "totals", tally_.room);
    if (tally_.method == Method::majority) {
      out_.line("Copies<Sum, false> shared = {{reinterpret_cast<Sum*>(totals), int({}), 1, 0}};",
                span());
      out_.line("shared.clear();");
      return out_.line("Majority<Sum> tally = {{totals}};");
    }
    const bool by_warp = tally_.method == Method::warps;
    const std::string copies = fmt::format(
        "{{reinterpret_cast<Sum*>(totals), int({0}), {1} / {2}, int(threadIdx.x) / {2}}}", span(),
        schedule_.block_threads(), by_warp ? passes::warp_size : tally_.team);
    if (by_warp) {
      out_.line("WarpCopies<Sum, {}> tally = {{{}}};",
                std::bit_width(static_cast<std::uint64_t>(store_.extent.planned() - 1)), copies);
    } else {
      out_.line("Copies<Sum, {}> tally = {};", tally_.team == 1, copies);
    }
    out_.line("tally.clear();");
  }

  // Computes a batch of terms, and tallies them.
  void write_terms(SectionShape shape) {
    const std::string_view place = tally_.method == Method::majority ? "i64" : "i32";
    out_.line("Term<Sum, {}> terms[{}][{}];", place, schedule_.items, schedule_.lanes);
    shape.items = schedule_.items;
    shape.lanes = schedule_.lanes;
    shape.ragged = schedule_.ragged;
    shape.hold_back = [&](Ref /*store*/) {
      return fmt::format("terms[i][l] = {{{}({} + {} - {}), false, {{{}}}}};", place,
                         strided_offset(text_, store_.address, true),
                         store_.displacement ? code_.name_of(*store_.displacement) : "0", low_,
                         term());
    };
    code_.write(sections_[1], shape);
    const auto each_item = out_.unrolled('i', schedule_.items);
    const auto each_lane = out_.unrolled('l', schedule_.lanes);
    out_.line("tally.take(terms[i][l]);");
  }

  // Blocks take turns at batches of positions below `end`, of which a thread takes those that are
  // `own` past a multiple of `width`.
  void write_batches(std::string_view end, int width, std::string_view own, std::size_t axes) {
    const auto each_batch = out_.block(fmt::format(
        "SINTER_NO_UNROLL for (Index first = Index({0}) * {1}; first < {2}; first += {3} * {1})",
        text_.block, width * schedule_.items, end, signature_.index("blocks", schedule_.blocks())));
    SectionShape shape{.position = fmt::format("first + i * {} + {}", width, own),
                       .write_coordinates = [&] { write_coordinates(text_, "at", 0, axes); }};
    if (schedule_.whole_batches) {
      const auto if_whole =
          out_.if_block(fmt::format("first + {} <= {}", width * schedule_.items, end));
      write_terms(shape);
      out_.line("continue;");
    }
    shape.in_range = fmt::format("at < {}", end);
    write_terms(shape);
  }

  void write_chunks() {
    write_batches(signature_.index("chunks", kept_steps(kernel_, schedule_)),
                  schedule_.block_threads(), "Index(threadIdx.x)", kernel_.kept_axes);
  }

  // A team takes a line of the last axis, and each of its threads keeps to one place along that.
  void write_lines() {
    const int teams = schedule_.block_threads() / tally_.team;
    const std::size_t axis = kernel_.lane_axis();
    out_.line("const Index c{0} = threadIdx.x % {1}, team = threadIdx.x / {1};", axis, tally_.team);
    const auto if_in_team =
        out_.if_block(fmt::format("team < {} && c{} < {}", teams, axis, text_.extent(axis)));
    write_batches(signature_.index("lines", kernel_.rows() / tally_.team), teams, "team", axis);
  }

  KernelText& text_;
  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  const passes::Tally& tally_;
  Signature& signature_;
  SourceWriter& out_;
  const passes::Instruction& store_;
  std::vector<passes::Section> sections_;
  Addressing addressing_;
  SectionWriter code_;
  std::string low_;  // Places count from the lowest element that the strides reach.
  std::string target_;
};

}  // namespace

void write_tally(KernelText& text) { TallyWriter(text).write(); }

Grid write_tally_ending(KernelText& text) { return TallyWriter(text).write_ending(); }

}  // namespace sinter::cuda
