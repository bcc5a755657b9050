// Making a sparse matrix, and its members.
#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/reduction.hpp>

#include "calls/sparse/parts.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"

namespace sinter::sparse {
namespace {

using calls::SparseParts;
using calls::SparsePattern;
using graph::ApiScope;
using graph::fail;
using indexing::_;

// The elements are never all stored, so the product of the extents has no limit.
void check_values(const Array& values, const Shape& shape) {
  if (shape.size() != 2) fail<ShapeError>("the shape is {}, but must have two axes", shape);
  for (const std::int64_t extent : shape) graph::check_shape({extent});
  if (values.ndim() != 1)
    fail<ShapeError>("values has shape {}, but must have one axis", values.shape());
}

// The index of each of `values` along one axis. One that is out of range gives 0, and a fault.
Array checked_indices(const Array& indices, const Array& values, const Shape& shape,
                      std::size_t axis) {
  if (indices.shape() != values.shape()) {
    fail<ShapeError>("{} has shape {}, but needs that of the values, {}",
                     axis == 0 ? "rows" : "columns", indices.shape(), values.shape());
  }
  graph::require_same_device(values, indices);
  if (indices.size() == 0) return indices.astype(int64);
  return ops::checked_indices(indices, shape, axis, ops::Negatives::refused);
}

// Bad ones give way to those of a first row that has every entry.
Array checked_row_starts(const Array& row_starts, const Array& values, const Shape& shape) {
  if (row_starts.shape() != Shape{shape[0] + 1}) {
    fail<ShapeError>(
        "row_starts has shape {}, but needs {} elements for {} rows, the last to end them",
        row_starts.shape(), shape[0] + 1, shape[0]);
  }
  if (graph::category(row_starts.dtype()) != graph::Category::integer) {
    fail<IndexError>("row_starts must be integers, not {}; convert them with astype",
                     row_starts.dtype());
  }
  graph::require_same_device(values, row_starts);
  if (shape[0] == 0 && values.size() > 0)
    fail<IndexError>("shape {} has no row for the {} values", shape, values.size());

  const Array given = row_starts.astype(int64);
  const Array begins = given(0) == 0, ends = given(-1) == values.size();
  const Array rises = all(given(Slice{_, -1}) <= given(Slice{1, _}));
  const Array is_later = ops::positions_up_to(given.size(), given.device()) > 0;
  Array safe = where(begins & ends & rises, given, is_later * values.size());
  safe = ops::require_of_indices(begins, "row_starts does not start at 0", safe);
  safe = ops::require_of_indices(rises, "row_starts falls from one row to the next", safe);
  return ops::require_of_indices(ends, "row_starts does not end at the number of values", safe);
}

}  // namespace

Matrix::Matrix() : Matrix(coo(Array(), Array(), Array(), {0, 0})) {}

Shape Matrix::shape() const { return parts_->pattern->shape; }
DType Matrix::dtype() const { return parts_->values.dtype(); }
Device Matrix::device() const { return parts_->values.device(); }
std::int64_t Matrix::nnz() const { return parts_->values.size(); }
Array Matrix::values() const { return parts_->values; }
Array Matrix::columns() const { return parts_->pattern->columns; }
Array Matrix::row_starts() const { return parts_->pattern->row_starts; }

std::int64_t Matrix::shape(std::int64_t axis) const {
  const ApiScope scope("shape");
  return shape()[graph::resolve_axis(axis, 2)];
}

Array Matrix::rows() const {
  const ApiScope scope("rows");
  return parts_->pattern->rows();
}

Matrix Matrix::with_values(const Array& values) const {
  const ApiScope scope("with_values");
  if (values.shape() != Shape{nnz()}) {
    fail<ShapeError>("values has shape {}, but the matrix has {} entries", values.shape(), nnz());
  }
  graph::require_same_device(parts_->values, values);
  return SparseParts::make(values, parts_->pattern);
}

Matrix Matrix::astype(DType dtype) const {
  const ApiScope scope("astype");
  return dtype == this->dtype() ? *this : with_values(values().astype(dtype));
}

Matrix Matrix::to(Device device) const {
  if (device == this->device()) return *this;
  const ApiScope scope("to");
  return SparseParts::make(
      values().to(device),
      SparsePattern::of_rows(shape(), columns().to(device), row_starts().to(device)));
}

Matrix csr(const Array& values, const Array& columns, const Array& row_starts, const Shape& shape) {
  const ApiScope scope("csr");
  check_values(values, shape);
  const Array safe_columns = checked_indices(columns, values, shape, 1);
  const Array safe_starts = checked_row_starts(row_starts, values, shape);
  return SparseParts::make(values, SparsePattern::of_rows(shape, safe_columns, safe_starts));
}

Matrix coo(const Array& values, const Array& rows, const Array& columns, const Shape& shape) {
  const ApiScope scope("coo");
  check_values(values, shape);
  const Array safe_rows = checked_indices(rows, values, shape, 0);
  const Array safe_columns = checked_indices(columns, values, shape, 1);
  return calls::with_sorted(values, SparsePattern::of_entries(shape, safe_rows, safe_columns));
}

Matrix from_dense(const Array& a) {
  const ApiScope scope("from_dense");
  if (a.ndim() != 2) fail<ShapeError>("shape {} is not that of a matrix", a.shape());
  const Array places = flatnonzero(a);
  const std::int64_t width = std::max<std::int64_t>(a.shape(1), 1);
  const Array row_starts =
      searchsorted(places, width * ops::positions_up_to(a.shape(0) + 1, a.device()));
  return SparseParts::make(a.flat(places),
                           SparsePattern::of_rows(a.shape(), places % width, row_starts));
}

Matrix transpose(const Matrix& a) {
  const ApiScope scope("transpose");
  return SparseParts::transpose(a);
}

}  // namespace sinter::sparse
