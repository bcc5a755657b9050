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

using Kind = Instruction::Kind;

std::string state_type(const Instruction& instruction, DType element) {
  constexpr std::string_view names[] = {"Sum", "Prod", "Min", "Max", "ArgMin", "ArgMax", "Spread"};
  const bool has_own_form =
      instruction.kind == Kind::scan && instruction.combiner <= Combiner::prod;
  return fmt::format("{}{}<{}>", has_own_form ? "Running" : "",
                     names[static_cast<std::size_t>(instruction.combiner)], type_name(element));
}

// Only the parts that a kernel uses, since NVRTC must parse them all.
std::vector<std::string_view> preludes_for(const passes::Kernel& kernel) {
  const auto any = [&](auto&& test) { return std::ranges::any_of(kernel.code, test); };
  std::vector parts{prelude::types, prelude::real};
  if (any([](const Instruction& i) { return graph::is_complex(i.dtype); }))
    parts.push_back(prelude::complex);
  if (kernel.traversal != Traversal::elementwise) parts.push_back(prelude::combiners);
  parts.push_back(prelude::prelude);
  if (kernel.scan_depth() > 0) parts.push_back(prelude::scan);
  if (any([](const Instruction& i) {
        return i.kind == Kind::within || i.kind == Kind::check ||
               (i.kind == Kind::store && !i.is_plain_access());
      })) {
    parts.push_back(prelude::indexing);
  }
  return parts;
}

// Writes how threads find their work and merge their reductions, around the kernel's sections.
class KernelWriter {
 public:
  explicit KernelWriter(const passes::KernelStep& step)
      : kernel_(step.kernel),
        schedule_(std::get<passes::GpuSchedule>(step.schedule)),
        sections_(passes::sections(kernel_, schedule_.hold_rows)),
        by_column_(kernel_.traversal == Traversal::columns),
        two_passes_(schedule_.splits > 1 && kernel_.scan_depth() > 0),
        signature_(schedule_.wide_index),
        code_(step, sections_, signature_, out_) {}

  Generated run(std::string_view name) {
    code_.write(sections_[0], {});
    if (kernel_.in_order) {
      write_in_order();
    } else if (kernel_.traversal == Traversal::elementwise) {
      write_elementwise();
    } else {
      write_reduction();
    }
    Generated generated{fmt::format("sinter_{}", name),
                        {},
                        signature_.take_arguments(),
                        preludes_for(kernel_),
                        two_passes_};
    generated.grid = {static_cast<unsigned>(schedule_.kept_blocks),
                      static_cast<unsigned>(schedule_.splits),
                      static_cast<unsigned>(schedule_.block_threads())};
    generated.function = fmt::format(
        "using Index = {};\n\nextern \"C\" __global__ void __launch_bounds__({}) {}(\n    {}) "
        "{{\n{}}}\n",
        schedule_.wide_index ? "i64" : "i32", schedule_.block_threads(), generated.entry_point,
        fmt::join(signature_.declarations(), ",\n    "), out_.text());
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

  void write_elementwise() {
    code_.write(sections_[1],
                {.items = schedule_.items,
                 .lanes = schedule_.lanes,
                 .position = fmt::format("(Index(blockIdx.x) * {} + i) * {} + Index(threadIdx.x)",
                                         schedule_.items, schedule_.kept_threads),
                 .in_range = "at < " + chunk_count("chunks", kept()),
                 .write_coordinates = [&] { write_coordinates("at", kept()); }});
  }

  void write_in_order() {
    const std::string count = chunk_count("chunks", kept());
    const auto each_batch = out_.block(
        fmt::format("for (Index first = 0; first < {}; first += {})", count, schedule_.items * 32));
    code_.write(sections_[1], {.items = schedule_.items,
                               .lanes = 1,
                               .position = "first + i * 32 + Index(threadIdx.x)",
                               .in_range = "at < " + count,
                               .write_coordinates = [&] {
                                 out_.line("const u32 warp = first_lanes({} - first - i * 32);",
                                           count);
                                 write_coordinates("at", kept());
                               }});
  }

  // Along the rows of a column kernel, each lane is a row of its own.
  SectionShape row_shape(bool before_split_ends = false) const {
    return {.lanes = by_column_ ? schedule_.lanes : 0,
            .may_store =
                before_split_ends ? "live && part == 0 && blockIdx.y == 0" : "live && part == 0"};
  }

  // A column scan exchanges all of a thread's lanes at once.
  std::int64_t cells_per_exchange() const {
    std::int64_t bytes = 1;
    for (const Instruction& instruction : kernel_.code) {
      if (instruction.kind == Kind::scan && by_column_)
        bytes = std::max(bytes, itemsize(instruction.dtype) * schedule_.lanes);
    }
    return graph::ceil_div(bytes, passes::state_bytes);
  }

  int thread_stride() const { return by_column_ ? schedule_.kept_threads : 1; }

  void write_reduction() {
    const int inner = by_column_ ? schedule_.kept_threads : schedule_.row_threads;
    const int stride = thread_stride();
    const int teams = schedule_.block_threads() / std::max(stride, 32);
    out_.line("__shared__ Cell scratch[{}];", cells_per_exchange() * teams * stride);
    out_.line("const int part = threadIdx.x {} {};", by_column_ ? '/' : '%', inner);
    out_.line("const Index row = Index(blockIdx.x) * {} + Index(threadIdx.x {} {});",
              schedule_.kept_threads, by_column_ ? '%' : '/', inner);
    const std::string rows = chunk_count("rows", kept());
    out_.line("const bool live = row < {};  // The others stay for the barriers.", rows);
    out_.line("Index safe_row = live ? row : {} - 1;", rows);
    write_coordinates("safe_row", kept());
    code_.write(sections_[1], row_shape(schedule_.splits > 1));
    for (std::size_t i = 2; i < sections_.size(); i += 2) {
      out_.line("// Sweep {}", ++sweep_);
      write_sweep(sections_[i]);
      code_.write(sections_[i + 1], row_shape());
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
    return state_name(prefix, ref) + (by_column_ ? "[l]" : "");
  }

  // A scan runs again in each sweep that reads its row again.
  std::string state_name(std::string_view prefix, Ref ref) const {
    if (kernel_[ref].kind == Kind::scan) return fmt::format("carry{}_{}", number(ref), sweep_);
    return fmt::format("{}{}", prefix, number(ref));
  }

  void declare_state(std::string_view prefix, Ref ref, DType dtype) {
    const std::string type = state_type(kernel_[ref], dtype);
    if (!by_column_) return out_.line("auto {} = {}::none();", state(prefix, ref), type);
    out_.line("{} {}[{}];", type, state_name(prefix, ref), schedule_.lanes);
    const auto each_lane = out_.unrolled('l', schedule_.lanes);
    out_.line("{} = {}::none();", state(prefix, ref), type);
  }

  template <class Body>
  void for_each_state(const std::vector<Ref>& reductions, Body&& body) {
    if (reductions.empty()) return;
    const auto each_lane = out_.unrolled('l', row_shape().lanes);
    for (const Ref ref : reductions) body(ref);
  }

  SectionShape sweep_shape(const std::string& length) {
    return {.items = schedule_.items,
            .lanes = schedule_.lanes,
            .position = fmt::format("{}part + i * {}", schedule_.hold_rows ? "" : "first + ",
                                    schedule_.row_threads),
            .in_range = "live && at < " + length,
            .write_coordinates = [this] { write_coordinates("at", reduced()); },
            .state_of =
                [this](Ref ref) { return state(sums_in_batches(ref) ? "batch" : "state", ref); },
            .identity_of =
                [this](Ref ref) {
                  return state_type(kernel_[ref], kernel_[ref].dtype) + "::none().value";
                },
            .write_scan = [this](Ref ref, bool is_last) { write_scan(ref, is_last); }};
  }

  // The blocks of a split reduction take batches in turn, but a scan's each take one stretch.
  std::string batch_loop(const std::string& length) {
    const std::int64_t batch = std::int64_t{schedule_.items} * schedule_.row_threads;
    if (!two_passes_) {
      return fmt::format(
          "for (Index first = Index(blockIdx.y) * {0}; first < {1}; first += Index(gridDim.y) * "
          "{0})",
          batch, length);
    }
    out_.line("const Index stretch = (({0} - 1) / (Index(gridDim.y) * {1}) + 1) * {1};", length,
              batch);
    out_.line("const Index end = minimum<Index>({}, (Index(blockIdx.y) + 1) * stretch);", length);
    return fmt::format("for (Index first = Index(blockIdx.y) * stretch; first < end; first += {})",
                       batch);
  }

  void write_sweep(const Section& section) {
    std::vector<Ref> reductions;
    std::vector<Ref> batched;
    std::vector<Ref> scans;
    for (const Ref ref : section.code) {
      const Kind kind = kernel_[ref].kind;
      if (kind != Kind::reduce && kind != Kind::scan) continue;
      (kind == Kind::scan ? scans : reductions).push_back(ref);
      if (kind == Kind::reduce && sums_in_batches(ref)) batched.push_back(ref);
      declare_state("state", ref, state_dtype(ref));
    }
    if (two_passes_) {
      const auto in_second_pass = out_.block(fmt::format("if (!{})", signature_.is_first_pass()));
      collect(scans, "blockIdx.y");
    }

    const std::string length = chunk_count("length", reduced());
    if (schedule_.hold_rows) {
      code_.write(section, sweep_shape(length));
    } else {
      const auto each_batch = out_.block(batch_loop(length));
      for (const Ref ref : batched) declare_state("batch", ref, kernel_[ref].dtype);
      code_.write(section, sweep_shape(length));
      for_each_state(batched, [&](Ref ref) {
        out_.line("{}.take(cast<{}>({}.result()));", state("state", ref),
                  type_name(state_dtype(ref)), state("batch", ref));
      });
    }

    if (two_passes_) {
      const auto in_first_pass = out_.block("if (totals_only)");
      publish(scans);
      out_.line("return;");
    }
    finish_reductions(reductions);
  }

  void write_scan(Ref ref, bool is_last) {
    {
      const auto each_item = out_.unrolled('i', schedule_.items);
      out_.line("scan_in_block<{}, {}, {}, {}>(v{}[i], {}{}, scratch);", thread_stride(),
                schedule_.row_threads, by_column_ ? schedule_.lanes : 1,
                state_type(kernel_[ref], kernel_[ref].dtype), number(ref), by_column_ ? "" : "&",
                state_name("", ref));
    }
    if (is_last && two_passes_) out_.line("if (totals_only) continue;");
  }

  void merge_in_block(const std::vector<Ref>& reductions) {
    for_each_state(reductions, [&](Ref ref) {
      out_.line("{0} = merge_in_block<{1}, {2}>({0}, scratch);", state("state", ref),
                thread_stride(), schedule_.row_threads);
    });
  }

  // Where the blocks that share this thread's row keep their states of one reduction or scan.
  std::string cells(Ref ref) {
    const auto has_state = [](const Instruction& i) {
      return i.kind == Kind::reduce || i.kind == Kind::scan;
    };
    const std::string row =
        by_column_ ? fmt::format("(i64(row) * {} + l)", schedule_.lanes) : "i64(row)";
    return fmt::format(
        "{} + ({} * {} + {}) * gridDim.y", signature_.workspace(), row,
        std::ranges::count_if(kernel_.code, has_state),
        std::ranges::count_if(kernel_.code | std::views::take(number(ref)), has_state));
  }

  void publish(const std::vector<Ref>& states) {
    for_each_state(states, [&](Ref ref) {
      out_.line("if (part == 0) publish({}, {});", cells(ref), state("state", ref));
    });
  }

  // Merges what the first `blocks` of those that share the row have published.
  void collect(const std::vector<Ref>& states, std::string_view blocks) {
    for_each_state(states, [&](Ref ref) {
      out_.line("{} = collect<{}, {}>({}, part, {});", state("state", ref), schedule_.row_threads,
                state_type(kernel_[ref], state_dtype(ref)), cells(ref), blocks);
    });
    merge_in_block(states);
  }

  void finish_reductions(const std::vector<Ref>& reductions) {
    if (reductions.empty()) return;
    merge_in_block(reductions);
    if (schedule_.splits > 1) {
      publish(reductions);
      out_.line("if (!finishes_last({})) return;", signature_.counters());
      collect(reductions, "gridDim.y");
    }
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
  bool two_passes_;
  int sweep_ = 0;
  Signature signature_;
  SourceWriter out_;
  SectionWriter code_;
};

}  // namespace

std::string Generated::complete_source() const {
  return fmt::format(
      "// Generated by Sinter. Compile with --fmad=false, so that each operation rounds by "
      "itself.\n"
      "{}\nnamespace sinter::scalar {{\n\n{}\n}}  // namespace sinter::scalar\n",
      fmt::join(preludes, ""), function);
}

Generated generate(const passes::KernelStep& step, std::string_view name) {
  return KernelWriter(step).run(name);
}

}  // namespace sinter::cuda
