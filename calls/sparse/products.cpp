// The dense arrays that come of a sparse matrix. All go through its product, whose sums repeat.
#include <algorithm>

#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/region.hpp>
#include <sinter/scan.hpp>

#include "calls/sparse/parts.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter::sparse {
namespace {

using calls::SparseParts;
using calls::SparsePattern;
using graph::ApiScope;
using graph::fail;
using indexing::_;

const SparsePattern& pattern_of(const Matrix& a) { return *SparseParts::of(a).pattern; }

void check_factor(const Matrix& a, const Array& x) {
  if (x.ndim() == 0)
    fail<ShapeError>("the array is 0-d; scale a matrix with a.with_values(x * a.values())");
  graph::require_same_device(a.values(), x);
}

[[noreturn]] void refuse_extents(const Shape& left, const Shape& right, std::int64_t left_inner,
                                 std::int64_t right_inner) {
  fail<ShapeError>(
      "shapes {} and {} have inner extents {} and {}; transpose or reshape to match them", left,
      right, left_inner, right_inner);
}

// Multiplies each line of `x` along `axis`.
Array along_axis(const Matrix& a, const Array& x, std::int64_t axis) {
  const DType dtype = result_type(a.dtype(), x.dtype());
  const Array lines = moveaxis(x.astype(dtype), axis, 0);
  Shape shape = lines.shape();
  shape[0] = 1;
  const Array matrix = reshape(lines, {lines.shape(0), graph::element_count(shape)});
  shape[0] = a.shape(0);
  return moveaxis(reshape(pattern_of(a).times(a.values().astype(dtype), matrix), shape), 0, axis);
}

// The sum of the terms from each of `starts` up to the next.
Array sums_between(const Array& terms, const Array& starts) {
  const auto column = SparsePattern::of_rows(
      {starts.size() - 1, 1}, ops::fill(terms.shape(), 0, int32, terms.device()), starts);
  // A complex product with 1 would make NaN of an infinity.
  return ops::on_each_part(terms, [&](const Array& part) {
    return flatten(column->times(part, ops::fill({1, 1}, true, part.dtype(), part.device())));
  });
}

}  // namespace

Array matmul(const Matrix& a, const Array& x) {
  const ApiScope scope("matmul");
  check_factor(a, x);
  const std::int64_t axis = std::max(x.ndim() - 2, 0);
  if (a.shape(1) != x.shape(axis)) refuse_extents(a.shape(), x.shape(), a.shape(1), x.shape(axis));
  return along_axis(a, x, axis);
}

Array matmul(const Array& x, const Matrix& a) {
  const ApiScope scope("matmul");
  check_factor(a, x);
  if (x.shape(-1) != a.shape(0)) refuse_extents(x.shape(), a.shape(), x.shape(-1), a.shape(0));
  return along_axis(transpose(a), x, -1);
}

Array diagonal(const Matrix& a, std::int64_t offset) {
  const ApiScope scope("diagonal");
  offset = std::clamp(offset, -a.shape(0), a.shape(1));
  const Array zero = ops::constant(false, a.dtype(), a.device());
  const Array terms = where(a.columns().astype(int64) - a.rows() == offset, a.values(), zero);
  const std::int64_t first = std::max<std::int64_t>(-offset, 0);
  return sums_between(terms, a.row_starts())(Slice{first, a.shape(1) - offset});
}

// Each entry gets a row of its own, and the last of a run of repeats gets all of the run.
Array to_dense(const Matrix& a) {
  const ApiScope scope("to_dense");
  graph::check_shape(a.shape());
  const Device device = a.device();
  Array dense = ops::fill({graph::element_count(a.shape())}, false, a.dtype(), device);
  if (a.nnz() == 0) return pattern_of(a).resting_on_rows(reshape(dense, a.shape()));
  const Matrix sorted =
      calls::with_sorted(a.values(), SparsePattern::of_entries(a.shape(), a.rows(), a.columns()));
  const Array places = sorted.rows().astype(int64) * a.shape(1) + sorted.columns();
  const Array always = ops::fill({1}, true, bool_, device);
  const Array starts_run =
      concatenate({always, places(Slice{1, _}) != places(Slice{_, -1}), always});
  const Array starts = cummax(starts_run * ops::positions_up_to(a.nnz() + 1, device));
  dense.at(places) = sums_between(sorted.values(), starts);
  return reshape(dense, a.shape());
}

}  // namespace sinter::sparse
