// The coordinates of grids, triangles and diagonals. Each follows from its position by a formula.
#include <algorithm>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/lookup.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// The rows that `tril` leaves anything of grow by one element each, until they are whole.
MatrixIndices lower_triangle(std::int64_t rows, std::int64_t columns, std::int64_t offset,
                             Device device) {
  graph::check_shape({rows, columns});
  offset = std::clamp(offset, -rows, columns);
  const std::int64_t top = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_width = std::min(top + offset + 1, columns);
  const std::int64_t growing = std::min(columns - first_width, rows - top);
  const auto start_of = [&](const auto& row) { return (row * (row + (2 * first_width - 1))) >> 1; };
  const std::int64_t in_growing = start_of(growing);
  const Array position =
      ops::positions_up_to(in_growing + (rows - top - growing) * columns, device);

  // This root of `start_of(row) == position` does not cancel, so it is out by at most one row.
  const auto slope = static_cast<double>(2 * first_width - 1);
  const Array guess =
      (4.0 * position / (sqrt(8.0 * position + slope * slope) + slope)).astype(int64);
  const Array row = guess + (start_of(guess + 1) <= position) - (start_of(guess) > position);
  const auto [whole_row, column] = divmod(position - in_growing, columns);
  const Array is_growing = position < in_growing;
  return {where(is_growing, row, whole_row + growing) + top,
          where(is_growing, position - start_of(row), column)};
}

// Half a turn makes it a lower one.
MatrixIndices upper_triangle(std::int64_t rows, std::int64_t columns, std::int64_t offset,
                             Device device) {
  graph::check_shape({rows, columns});
  const MatrixIndices turned =
      lower_triangle(rows, columns, columns - rows - std::clamp(offset, -rows, columns), device);
  return {rows - 1 - flip(turned.rows), columns - 1 - flip(turned.columns)};
}

void require_matrix(const Array& a) {
  if (a.ndim() != 2) fail<ShapeError>("needs a matrix, but the shape is {}", a.shape());
}

}  // namespace

Array indices(const Shape& shape, DType dtype) {
  const ApiScope scope("indices");
  graph::check_shape(shape);
  if (shape.empty()) return zeros({0}, dtype);
  std::vector<Array> lines;
  for (const std::int64_t extent : shape) lines.push_back(arange(extent).astype(dtype));
  return stack(meshgrid(lines, {.indexing = GridIndexing::ij}));
}

MatrixIndices tril_indices(std::int64_t rows, std::int64_t offset,
                           std::optional<std::int64_t> columns) {
  const ApiScope scope("tril_indices");
  return lower_triangle(rows, columns.value_or(rows), offset, default_device());
}

MatrixIndices triu_indices(std::int64_t rows, std::int64_t offset,
                           std::optional<std::int64_t> columns) {
  const ApiScope scope("triu_indices");
  return upper_triangle(rows, columns.value_or(rows), offset, default_device());
}

MatrixIndices tril_indices_from(const Array& a, std::int64_t offset) {
  const ApiScope scope("tril_indices_from");
  require_matrix(a);
  return lower_triangle(a.shape(0), a.shape(1), offset, a.device());
}

MatrixIndices triu_indices_from(const Array& a, std::int64_t offset) {
  const ApiScope scope("triu_indices_from");
  require_matrix(a);
  return upper_triangle(a.shape(0), a.shape(1), offset, a.device());
}

std::vector<Array> diag_indices(std::int64_t n, int ndim) {
  const ApiScope scope("diag_indices");
  graph::check_shape({n});
  if (ndim < 0 || ndim > max_ndim) fail<ValueError>("ndim is {}, not from 0 to {}", ndim, max_ndim);
  return std::vector(static_cast<std::size_t>(ndim), ops::positions_up_to(n, default_device()));
}

std::vector<Array> diag_indices_from(const Array& a) {
  const ApiScope scope("diag_indices_from");
  if (a.ndim() < 2 || a.shape() != graph::filled(a.shape().size(), a.shape(0))) {
    fail<ShapeError>("shape {} must have two or more axes of one extent", a.shape());
  }
  return std::vector(a.shape().size(), ops::positions_up_to(a.shape(0), a.device()));
}

}  // namespace sinter
