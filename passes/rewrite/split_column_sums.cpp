#include "passes/rewrite/split_column_sums.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "passes/ir/budget.hpp"
#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

using graph::AxisSet;
using graph::Reduce;

constexpr std::int64_t shortest_row = 8;

// Fewer rows would not repay storing their partial.
constexpr std::int64_t least_rows_in_share = 8;

constexpr std::size_t most_sources = 4;

// The axes from `first` on.
AxisSet trailing_axes(std::size_t first, std::size_t ndim) {
  return (1ULL << ndim) - (1ULL << first);
}

// If `value` sums floats over the leading axes of its operand, the other axes.
std::optional<AxisSet> columns_summed(const Program& program, const Value& value) {
  const auto* reduce = value.as<Reduce>();
  if (!reduce || !adds_up(reduce->combiner)) return std::nullopt;
  const Value& operand = program[value.operands[0]];
  const std::size_t leading = reduce->axes.count();
  if (reduce->axes != trailing_axes(0, leading) || operand.dtype != value.dtype ||
      (value.dtype != float32 && value.dtype != float64)) {
    return std::nullopt;
  }
  return trailing_axes(leading, operand.shape.size());
}

// Enough to fill the device a whole number of times; 0 if the sum is not worth splitting.
std::int64_t partials_for(const Program& program, const Value& sum, const Hardware& hardware) {
  // One that stays pending must give the same bits when it is computed alone.
  if (!columns_summed(program, sum) || sum.survives || sum.size() < shortest_row) return 0;
  if (program.lengths.any_varies(program[sum.operands[0]].shape)) return 0;
  const std::int64_t rows = program[sum.operands[0]].size() / sum.size();
  // The blocks of a cluster take a part each of a row that is too long for one.
  const auto blocks = static_cast<std::int64_t>(std::bit_ceil(
      static_cast<std::uint64_t>(graph::ceil_div(sum.bytes(), budget::share_bytes_per_block))));
  if (blocks > hardware.largest_cluster()) return 0;
  // A multiprocessor takes as many rows at a time as fit, unless the shares would then be short.
  // With too few at a time, it is better not to split at all.
  const std::int64_t most_at_a_time =
      std::max<std::int64_t>(rows / (least_rows_in_share * hardware.multiprocessors), 32);
  const auto fitting = static_cast<std::uint64_t>(
      std::clamp<std::int64_t>(budget::share_bytes_per_block / sum.bytes(), 1, most_at_a_time));
  const auto fill =
      hardware.multiprocessors / blocks * static_cast<std::int64_t>(std::bit_floor(fitting));
  if (fill == 0 || rows < least_rows_in_share * fill) return 0;
  const std::int64_t count = fill * graph::ceil_div(rows, fill * budget::rows_per_share);
  return program.lengths.varies(count) ? 0 : count;
}

// What a value is made from, element for element.
struct Origin {
  std::vector<ValueId> sources;  // Row-major arrays in memory.
  int column_sums = 0;           // The most that it follows, one after another.
};

PerValue<Origin> find_origins(const Program& program) {
  PerValue<Origin> origins(program.values.size());
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    auto& [sources, column_sums] = origins[id];
    const int own = columns_summed(program, value) ? 1 : 0;
    for (const ValueId operand : value.operands) {
      column_sums = std::max(column_sums, origins[operand].column_sums + own);
      if (!is<graph::Map, graph::Reshape>(value.primitive) ||
          program[operand].size() != value.size())
        continue;
      for (const ValueId source : origins[operand].sources) {
        if (sources.size() < most_sources && std::ranges::count(sources, source) == 0)
          sources.push_back(source);
      }
    }
    const bool is_in_memory =
        is<graph::Stored>(value.primitive) || comes_from_call(value.primitive);
    if (is_in_memory && is_row_major(layout_of(value), value.shape)) sources = {id};
  }
  return origins;
}

// The passes that reductions make along the rows of arrays. One that follows more column sums than
// another cannot share its kernel.
class RowReads {
 public:
  explicit RowReads(const Program& program) : origins_(find_origins(program)) {
    for (const Value& value : program.values) {
      const auto* reduce = value.as<Reduce>();
      if (!reduce) continue;
      const Shape& shape = program[value.operands[0]].shape;
      if (reduce->axes != trailing_axes(shape.size() - reduce->axes.count(), shape.size()))
        continue;
      const auto& [sources, column_sums] = origins_[value.operands[0]];
      for (const ValueId source : sources)
        reads_.emplace(source, graph::element_count(shape, reduce->axes), column_sums);
    }
  }

  bool could_serve(const Value& column_sum) const {
    const Origin& origin = origins_[column_sum.operands[0]];
    return std::ranges::any_of(origin.sources, [&](ValueId source) {
      return reads_.contains({source, column_sum.size(), origin.column_sums});
    });
  }

 private:
  PerValue<Origin> origins_;
  std::set<std::tuple<ValueId, std::int64_t, int>> reads_;  // With the row's length.
};

}  // namespace

Program split_column_sums(Program program, const Options& options, const Hardware& hardware) {
  if (!options.fuse || !hardware.is_gpu()) return program;
  std::optional<RowReads> row_reads;
  std::vector<std::int64_t> partials;
  for (const Value& value : program.values) {
    partials.push_back(partials_for(program, value, hardware));
    if (partials.back() == 0) continue;
    if (!row_reads) row_reads.emplace(program);
    if (!row_reads->could_serve(value)) partials.back() = 0;
  }
  if (!row_reads) return program;

  return rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    if (const std::int64_t count = partials[number(old)]; count > 0) {
      value.operands = {next.values.add({graph::PartialReduce{columns_summed(next, value).value()},
                                         value.dtype,
                                         {count, value.size()},
                                         value.operands,
                                         value.operation})};
      value.primitive = Reduce{value.as<Reduce>()->combiner, trailing_axes(0, 1)};
    }
    return next.values.add(std::move(value));
  });
}

}  // namespace sinter::passes
