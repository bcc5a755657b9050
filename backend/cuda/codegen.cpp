#include "backend/cuda/codegen.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/prelude.hpp"
#include "backend/cuda/section_writer.hpp"

namespace sinter::cuda {
namespace {

using graph::Combiner;
using passes::Instruction;
using passes::number;
using passes::Ref;
using passes::Section;
using passes::Traversal;

std::string state_type(Combiner combiner, DType element) {
  constexpr std::string_view names[] = {"Sum", "Prod", "Min", "Max", "ArgMin", "ArgMax", "Spread"};
  return fmt::format("{}<{}>", names[static_cast<std::size_t>(combiner)], type_name(element));
}

// Writes how threads find their work and merge their reductions, around the kernel's sections.
class KernelWriter {
 public:
  explicit KernelWriter(const passes::KernelStep& step)
      : kernel_(step.kernel),
        schedule_(std::get<passes::GpuSchedule>(step.schedule)),
        sections_(passes::sections(kernel_, schedule_.hold_rows)),
        by_column_(kernel_.traversal == Traversal::columns),
        signature_(schedule_.wide_index),
        code_(step, sections_, signature_, out_) {}

  Generated run(std::string_view name) {
    write_section(sections_[0], {});
    if (kernel_.traversal == Traversal::elementwise) {
      write_elementwise();
    } else {
      write_reduction();
    }
    Generated generated{fmt::format("sinter_{}", name), {}, false, signature_.take_arguments()};
    generated.function = fmt::format(
        "using Index = {};\n\nextern \"C\" __global__ void __launch_bounds__({}) {}(\n    {}) "
        "{{\n{}}}\n",
        schedule_.wide_index ? "i64" : "i32", schedule_.block_threads(), generated.entry_point,
        fmt::join(signature_.declarations(), ",\n    "), out_.text());
    generated.uses_complex =
        std::ranges::any_of(kernel_.code, graph::is_complex, &Instruction::dtype);
    return generated;
  }

 private:
  struct Axes {
    std::size_t first, end;
  };
  Axes kept() const { return {0, kernel_.kept_axes}; }
  Axes reduced() const { return {kernel_.kept_axes, kernel_.extents.size()}; }

  std::int64_t chunks_along(std::size_t axis) const {
    return graph::ceil_div(kernel_.extents[axis],
                           axis == kernel_.lane_axis() ? schedule_.lanes : 1);
  }

  std::string chunk_count(std::string name, Axes axes) {
    std::int64_t count = 1;
    for (std::size_t axis = axes.first; axis < axes.end; ++axis) count *= chunks_along(axis);
    return signature_.index(std::move(name), count);
  }

  void write_coordinates(std::string_view position, Axes axes) {
    for (std::size_t axis = axes.end; axis-- > axes.first;) {
      const std::string chunk =
          axis == axes.first
              ? std::string(position)
              : fmt::format("peel({}, {})", position,
                            signature_.divisor(fmt::format("extent{}", axis), chunks_along(axis)));
      const bool has_lanes = axis == kernel_.lane_axis() && schedule_.lanes > 1;
      out_.line("const Index c{} = {}{};", axis, chunk,
                has_lanes ? fmt::format(" * {}", schedule_.lanes) : "");
      if (has_lanes && schedule_.ragged) {
        out_.line("const int valid = int(minimum<Index>({} - c{}, {}));",
                  signature_.index("lane_extent", kernel_.extents[axis]), axis, schedule_.lanes);
      }
    }
  }

  void write_section(const Section& section, const SectionShape& shape) {
    code_.declare(section, shape);
    code_.write(section, shape);
  }

  void write_elementwise() {
    write_section(sections_[1],
                  {.items = schedule_.items,
                   .lanes = schedule_.lanes,
                   .position = fmt::format("(Index(blockIdx.x) * {} + i) * {} + Index(threadIdx.x)",
                                           schedule_.items, schedule_.kept_threads),
                   .in_range = "at < " + chunk_count("chunks", kept()),
                   .write_coordinates = [&] { write_coordinates("at", kept()); }});
  }

  // Along the rows of a column kernel, each lane is a row of its own.
  SectionShape row_shape(bool before_split_ends = false) const {
    return {.lanes = by_column_ ? schedule_.lanes : 0,
            .may_store =
                before_split_ends ? "live && part == 0 && blockIdx.y == 0" : "live && part == 0"};
  }

  void write_reduction() {
    const int inner = by_column_ ? schedule_.kept_threads : schedule_.row_threads;
    const int stride = by_column_ ? inner : 1;
    out_.line("__shared__ Cell scratch[{}];",
              schedule_.block_threads() / std::max(stride, 32) * stride);
    out_.line("const int part = threadIdx.x {} {};", by_column_ ? '/' : '%', inner);
    out_.line("const Index row = Index(blockIdx.x) * {} + Index(threadIdx.x {} {});",
              schedule_.kept_threads, by_column_ ? '%' : '/', inner);
    const std::string rows = chunk_count("rows", kept());
    out_.line("const bool live = row < {};  // The others stay for the barriers.", rows);
    out_.line("Index safe_row = live ? row : {} - 1;", rows);
    write_coordinates("safe_row", kept());
    write_section(sections_[1], row_shape(schedule_.splits > 1));
    for (std::size_t i = 2; i < sections_.size(); i += 2) {
      out_.line("// Sweep {}", i / 2);
      write_sweep(sections_[i]);
      write_section(sections_[i + 1], row_shape());
    }
  }

  // A long single-precision sum drifts, so each batch is summed by itself and added in double.
  bool sums_in_batches(Ref ref) const {
    return !schedule_.hold_rows && kernel_[ref].combiner == Combiner::sum &&
           graph::real_dtype(kernel_[ref].dtype) == float32;
  }

  DType state_dtype(Ref ref) const {
    const DType element = kernel_[kernel_[ref].operands[0]].dtype;
    return sums_in_batches(ref) ? result_type(element, float64) : element;
  }

  std::string state(std::string_view prefix, Ref ref) const {
    return fmt::format("{}{}{}", prefix, number(ref), by_column_ ? "[l]" : "");
  }

  void declare_state(std::string_view prefix, Ref ref, DType dtype) {
    const std::string type = state_type(kernel_[ref].combiner, dtype);
    if (!by_column_) return out_.line("auto {} = {}::none();", state(prefix, ref), type);
    out_.line("{} {}{}[{}];", type, prefix, number(ref), schedule_.lanes);
    const auto each_lane = out_.unrolled('l', schedule_.lanes);
    out_.line("{} = {}::none();", state(prefix, ref), type);
  }

  template <class Body>
  void for_each_state(const std::vector<Ref>& reductions, Body&& body) {
    if (reductions.empty()) return;
    const auto each_lane = out_.unrolled('l', row_shape().lanes);
    for (const Ref ref : reductions) body(ref);
  }

  void write_sweep(const Section& section) {
    std::vector<Ref> reductions;
    std::vector<Ref> batched;
    for (const Ref ref : section.code) {
      if (kernel_[ref].kind != Instruction::Kind::reduce) continue;
      reductions.push_back(ref);
      if (sums_in_batches(ref)) batched.push_back(ref);
      declare_state("state", ref, state_dtype(ref));
    }

    const std::string length = chunk_count("length", reduced());
    const SectionShape shape{
        .items = schedule_.items,
        .lanes = schedule_.lanes,
        .position = fmt::format("{} + i * {}", schedule_.hold_rows ? "part" : "first",
                                schedule_.row_threads),
        .in_range = "live && at < " + length,
        .write_coordinates = [&] { write_coordinates("at", reduced()); },
        .state_of = [&](Ref ref) { return state(sums_in_batches(ref) ? "batch" : "state", ref); }};
    if (schedule_.hold_rows) {
      write_section(section, shape);
    } else {
      const auto each_batch =
          out_.block(fmt::format("for (Index first = Index(blockIdx.y) * {0} + part; first < {1}; "
                                 "first += Index(gridDim.y) * {0})",
                                 schedule_.items * schedule_.row_threads, length));
      for (const Ref ref : batched) declare_state("batch", ref, kernel_[ref].dtype);
      write_section(section, shape);
      for_each_state(batched, [&](Ref ref) {
        out_.line("{}.take(cast<{}>({}.result()));", state("state", ref),
                  type_name(state_dtype(ref)), state("batch", ref));
      });
    }
    finish_reductions(reductions);
  }

  void merge_in_block(const std::vector<Ref>& reductions) {
    for_each_state(reductions, [&](Ref ref) {
      out_.line("{0} = merge_in_block<{1}, {2}>({0}, scratch);", state("state", ref),
                by_column_ ? schedule_.kept_threads : 1, schedule_.row_threads);
    });
  }

  void merge_across_blocks(const std::vector<Ref>& reductions) {
    const auto cells = [&](Ref ref) {
      const std::string row =
          by_column_ ? fmt::format("(i64(row) * {} + l)", schedule_.lanes) : "i64(row)";
      return fmt::format("{} + ({} * {} + {}) * gridDim.y", signature_.workspace(), row,
                         reductions.size(),
                         std::ranges::find(reductions, ref) - reductions.begin());
    };
    for_each_state(reductions, [&](Ref ref) {
      out_.line("if (part == 0) publish({}, {});", cells(ref), state("state", ref));
    });
    out_.line("if (!finishes_last({})) return;", signature_.counters());
    for_each_state(reductions, [&](Ref ref) {
      out_.line("{} = collect<{}, {}>({}, part);", state("state", ref), schedule_.row_threads,
                state_type(kernel_[ref].combiner, state_dtype(ref)), cells(ref));
    });
    merge_in_block(reductions);
  }

  void finish_reductions(const std::vector<Ref>& reductions) {
    merge_in_block(reductions);
    if (schedule_.splits > 1) merge_across_blocks(reductions);
    for (const Ref ref : reductions) {
      const std::string result = code_.declare_result(ref, row_shape());
      for_each_state({ref}, [&](Ref /*same*/) {
        out_.line("{} = cast<{}>({}.result());", result, type_name(kernel_[ref].dtype),
                  state("state", ref));
      });
    }
  }

  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  std::vector<Section> sections_;
  bool by_column_;
  Signature signature_;
  SourceWriter out_;
  SectionWriter code_;
};

}  // namespace

std::string Generated::complete_source() const {
  return fmt::format(
      "// Generated by Sinter. Compile with --fmad=false, so that each operation rounds by "
      "itself.\n"
      "{}{}{}{}{}\nnamespace sinter::scalar {{\n\n{}\n}}  // namespace sinter::scalar\n",
      prelude::types, prelude::real, uses_complex ? prelude::complex : "", prelude::combiners,
      prelude::prelude, function);
}

Generated generate(const passes::KernelStep& step, std::string_view name) {
  return KernelWriter(step).run(name);
}

}  // namespace sinter::cuda
