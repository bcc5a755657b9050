#include "calls/sparse/parts.hpp"

#include <algorithm>
#include <bit>

#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/reduction.hpp>

#include "calls/sparse/call.hpp"
#include "calls/sparse/merge_path.cuh"
#include "graph/composite.hpp"
#include "ops/core/argsort_by_bits.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::calls {
namespace {

using indexing::_;
using ops::positions_up_to;

DType index_dtype(const Shape& shape, std::int64_t entries) {
  return std::in_range<std::int32_t>(std::max({shape[0], shape[1], entries})) ? int32 : int64;
}

Array pick(const Array& vector, const Array& places) {
  return places.size() == 0 ? vector : ops::look_up(vector, places.astype(int64));
}

// The stable order of indices into an axis.
Array order_of(const Array& indices, std::int64_t extent) {
  if (indices.size() == 0) return indices;
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent)));
  return ops::argsort_by_bits(indices.astype(bits <= 32 ? uint32 : uint64), bits);
}

// The starts of the rows, given that of each entry in ascending order.
Array starts_of(const Array& rows, std::int64_t extent) {
  return searchsorted(rows, positions_up_to(extent + 1, rows.device()));
}

SparsePattern::Sorted in_order(const Array& order, const Shape& shape, const Array& columns,
                               const Array& row_starts) {
  return {SparsePattern::of_rows(shape, pick(columns, order), row_starts),
          order.astype(index_dtype(shape, order.size()))};
}

}  // namespace

std::shared_ptr<const SparsePattern> SparsePattern::of_rows(const Shape& shape,
                                                            const Array& columns,
                                                            const Array& row_starts) {
  constexpr std::int64_t grain = scalar::sparse::grain;
  const DType dtype = index_dtype(shape, columns.size());
  const Device device = columns.device();
  const auto pattern = std::make_shared<SparsePattern>();
  pattern->shape = shape;
  pattern->columns = columns.astype(dtype);
  pattern->row_starts = row_starts.astype(dtype);
  eval(pattern->columns, pattern->row_starts);
  // The step of the path at which each row ends.
  const Array ends = pattern->row_starts(Slice{1, _}) + positions_up_to(shape[0], device);
  const std::int64_t splits = ceil_div(shape[0] + columns.size(), grain) + 1;
  pattern->splits = searchsorted(ends, grain * positions_up_to(splits, device)).astype(dtype);
  eval(pattern->splits);
  return pattern;
}

// Columns in order make a product's reads local, and bring repeats together.
SparsePattern::Sorted SparsePattern::of_entries(const Shape& shape, const Array& rows,
                                                const Array& columns) {
  const Array by_column = order_of(columns, shape[1]);
  const Array order = pick(by_column, order_of(pick(rows, by_column), shape[0]));
  const Array sorted_rows = pick(rows, order).astype(index_dtype(shape, rows.size()));
  eval(order, sorted_rows);
  return in_order(order, shape, columns, starts_of(sorted_rows, shape[0]));
}

SparsePattern::Sorted SparsePattern::transposed() const {
  return transposition.get([&] {
    const Array order = order_of(columns, shape[1]);
    const Array old_rows = rows(), new_rows = pick(columns, order);
    eval(order, old_rows, new_rows);
    Sorted sorted = in_order(order, {shape[1], shape[0]}, old_rows,
                             resting_on_rows(starts_of(new_rows, shape[1])));
    eval(sorted.order);
    return sorted;
  });
}

Array SparsePattern::rows() const {
  const Array entries = positions_up_to(columns.size(), columns.device());
  return searchsorted(row_starts(Slice{1, _}), entries, {.side = Side::right})
      .astype(columns.dtype());
}

Array SparsePattern::resting_on_rows(const Array& a) const {
  return where(row_starts(0) == 0, a, a);
}

Array SparsePattern::times(const Array& values, const Array& x) const {
  if (values.size() == 0)
    return resting_on_rows(ops::fill({shape[0], x.shape(1)}, 0, x.dtype(), x.device()));
  const auto forward = [](const std::vector<Array>& operands) {
    return graph::make_call(SparseProduct(), operands);
  };
  // A pattern keeps its transpose, unless a loop makes it anew at each step.
  const auto vjp = [shape = shape, known = graph::is_watched(splits) || graph::is_watched(columns)
                                               ? nullptr
                                               : shared_from_this()](const Adjoint& at) {
    const std::shared_ptr pattern = known ? known : of_rows(shape, at.operands[1], at.operands[2]);
    const Array g = at.cotangent();
    Cotangents found(at.operands.size());
    if (at.wanted[0])
      found[0] =
          sum(take(g, pattern->rows(), 0) * conj(take(at.operands[4], pattern->columns, 0)), 1);
    if (!at.wanted[4]) return found;
    const Sorted flipped = pattern->transposed();
    found[4] = flipped.pattern->times(conj(pick(at.operands[0], flipped.order)), g);
    return found;
  };
  return graph::with_rule(forward, vjp, std::vector{values, columns, row_starts, splits, x})[0];
}

sparse::Matrix SparseParts::make(Array values, std::shared_ptr<const SparsePattern> pattern,
                                 std::weak_ptr<const SparseParts> original) {
  eval(values);  // In a recorded body, this may leave them pending.
  if (values.is_evaluated() && !is_contiguous(values)) eval(values = copy(values));
  const auto parts = std::make_shared<SparseParts>();
  parts->values = std::move(values);
  parts->pattern = std::move(pattern);
  parts->original = std::move(original);
  return sparse::Matrix(parts);
}

sparse::Matrix SparseParts::transpose(const sparse::Matrix& matrix) {
  const SparseParts& parts = of(matrix);
  if (const std::shared_ptr original = parts.original.lock()) return sparse::Matrix(original);
  return parts.transposition.get([&] {
    const SparsePattern::Sorted sorted = parts.pattern->transposed();
    return make(pick(parts.values, sorted.order), sorted.pattern, matrix.parts_);
  });
}

sparse::Matrix with_sorted(const Array& values, const SparsePattern::Sorted& sorted) {
  return SparseParts::make(pick(values, sorted.order), sorted.pattern);
}

}  // namespace sinter::calls
