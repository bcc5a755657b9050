#include "backend/cuda/codegen/runs_writer.hpp"

#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/section_writer.hpp"
#include "passes/schedule/tallies.hpp"

namespace sinter::cuda {
namespace {

using graph::ceil_div;
using passes::Instruction;
using passes::Ref;
using Kind = Instruction::Kind;

// Whether an integer is sure to be a multiple of `unit`, by the way in which addresses are built.
bool is_multiple(const passes::Kernel& kernel, Ref ref, std::uint64_t unit) {
  const Instruction& any = kernel[ref];
  const auto operand = [&](std::size_t i) { return is_multiple(kernel, any.operands[i], unit); };
  if (any.kind == Kind::parameter) return !any.variable && any.literal.bits[0] % unit == 0;
  if (any.kind != Kind::apply || any.dtype != int64) return false;
  return any.op == graph::Op::multiply ? operand(1)
                                       : any.op == graph::Op::add && operand(0) && operand(1);
}

// A thread takes one chunk of each row in a stretch, a batch of rows at a time.
class RunsWriter {
 public:
  explicit RunsWriter(KernelText& text)
      : text_(text),
        kernel_(text.kernel),
        schedule_(text.schedule),
        signature_(text.signature),
        out_(text.out),
        store_(store_of(kernel_)),
        addressing_(text),
        code_(text, addressing_, {}),
        target_(signature_.array(Ref(kernel_.code.size() - 1), store_)),
        chunks_(chunks_across(kernel_, schedule_)),
        stretches_(ceil_div(kernel_.extents[0], schedule_.tally.value().stretch)) {
    // Runs are added up in more precision than their target has.
    out_.line("using Sum = {};",
              store_.dtype == float64 ? "Total<c128, true>" : "Total<f64, false>");
    out_.line("using Line = Run<Sum, {}>;", schedule_.lanes);
    out_.line("static_assert(sizeof(Line) <= {});", run_bytes(kernel_, schedule_));
    out_.line("auto* const ends = reinterpret_cast<Line*>({});", signature_.workspace("left", 0));
    out_.line("const Index stride = {};", signature_.stride(store_.address, kernel_.lane_axis()));
  }

  void write() {
    code_.write(passes::sections(kernel_, true)[0], {});
    out_.line("Index stretch = Index({}) * {} + Index(threadIdx.x);", text_.block,
              schedule_.block_threads());
    out_.line("Index chunk = take_digit(stretch, {});", signature_.divisor("chunks", chunks_));
    out_.line("if (stretch >= {}) return;", signature_.index("stretches", stretches_));
    out_.line("Line* const own_ends = ends + 2 * i64(stretch) * chunks.extent + chunk;");
    out_.line("Runs<Sum, {}, {}, Index> runs = {{{}, stride, own_ends, chunks.extent}};",
              schedule_.lanes, type_name(store_.dtype), target_);
    write_coordinates(text_, "chunk", 1, kernel_.kept_axes);
    out_.line("const Index start = c{};", kernel_.lane_axis());
    out_.line("const Index end = minimum((stretch + 1) * {}, {});",
              signature_.index("length", schedule_.tally.value().stretch), text_.extent(0));
    {
      const auto each_batch = out_.block(fmt::format(
          "SINTER_NO_UNROLL for (Index first = stretch * length; first < end; first += {})",
          schedule_.items));
      take_rows(load_rows());
    }
    out_.line("runs.finish();");
  }

  Grid write_ends() {
    const std::int64_t count = 2 * stretches_ * chunks_;
    out_.line("const EndsOfRuns<Sum, {}, {}, Index> all = {{{}, stride, ends, {}, {}}};",
              schedule_.lanes, type_name(store_.dtype), target_, signature_.integer("count", count),
              signature_.integer("chunks", chunks_));
    out_.line("const i64 number = i64(blockIdx.x / 2) * {} + threadIdx.x;", passes::usual_block);
    out_.line("blockIdx.x % 2 == 0 ? all.join_if_short(number) : all.join_if_long(number);");
    return Grid::of(2 * ceil_div(count, passes::usual_block), passes::usual_block);
  }

 private:
  bool loads_vectors(const Instruction& load,
                     const passes::Table<Ref, passes::KernelAxes>& varying) const {
    const std::size_t axis = kernel_.lane_axis();
    return load.address.strides[axis] == 1 && load.address.is_aligned(schedule_.lanes, axis) &&
           !load.predicate && load.displacement && !varying[*load.displacement][axis] &&
           is_multiple(kernel_, *load.displacement, static_cast<std::uint64_t>(schedule_.lanes));
  }

  void find_lane() { out_.line("const Index c{} = start + l;", kernel_.lane_axis()); }

  // All of a batch's loads start before anything waits for them. Past the end they repeat a row's.
  std::vector<Ref> load_rows() {
    const passes::Table<Ref, passes::KernelAxes> varying = varying_axes(kernel_);
    std::vector<Ref> loads;
    for (const Ref ref : kernel_.code.ids()) {
      const Instruction& load = kernel_[ref];
      if (load.kind != Kind::load || load.level == passes::Level::uniform) continue;
      const bool is_vector = loads_vectors(load, varying);
      out_.line("{}<{}, {}> {}_rows[{}];", is_vector ? "Vector" : "Chunk", type_name(load.dtype),
                schedule_.lanes, variable(ref), schedule_.items);
      const auto each_row = out_.unrolled('i', schedule_.items);
      out_.line("const Index c0 = minimum<Index>(first + i, end - 1);");
      const auto each_lane = out_.unrolled('l', is_vector ? 1 : schedule_.lanes);
      find_lane();
      const Ref needed = is_vector ? load.displacement.value() : ref;
      code_.write(section_for(kernel_, {&needed, 1}, loads), {});
      if (is_vector) {
        out_.line("{}_rows[i] = load_vector<{}>({} + {});", variable(ref), schedule_.lanes,
                  addressing_.start(ref), code_.name_of(needed));
      } else {
        out_.line("{}_rows[i][l] = {};", variable(ref), code_.name_of(ref));
      }
      code_.bind(ref, variable(ref) + "_rows[i][l]");
      loads.push_back(ref);
    }
    return loads;
  }

  void take_rows(const std::vector<Ref>& loads) {
    const Ref term = store_.operands[0];
    const auto each_row = out_.unrolled('i', schedule_.items);
    out_.line("const Index c0 = first + i;");
    out_.line("if (c0 >= end) break;");
    out_.line("Line row;");
    {
      const auto each_lane = out_.unrolled('l', schedule_.lanes);
      find_lane();
      code_.write(section_for(kernel_, {&term, 1}, loads), {});
      out_.line("row.sums[l] = {{cast<Sum::Element>({}{})}};",
                store_.op == graph::Op::subtract ? "-" : "", code_.name_of(term));
    }
    out_.line("constexpr int l = 0;");
    if (store_.displacement)
      code_.write(section_for(kernel_, {&*store_.displacement, 1}, loads), {});
    out_.line("row.place = {} + {};", strided_offset(text_, store_.address, false),
              store_.displacement ? code_.name_of(*store_.displacement) : "0");
    out_.line("runs.take(row);");
  }

  KernelText& text_;
  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  Signature& signature_;
  SourceWriter& out_;
  const Instruction& store_;
  Addressing addressing_;
  SectionWriter code_;
  std::string target_;
  std::int64_t chunks_;
  std::int64_t stretches_;
};

}  // namespace

void write_runs(KernelText& text) { RunsWriter(text).write(); }

Grid write_ends_of_runs(KernelText& text) { return RunsWriter(text).write_ends(); }

}  // namespace sinter::cuda
