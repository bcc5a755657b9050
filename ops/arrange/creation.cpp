#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "ops/core/lift.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/map.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// How far above the main diagonal each element of a matrix lies.
Array heights(std::int64_t rows, std::int64_t columns, Device device = default_device()) {
  graph::check_shape({rows, columns});
  return ops::positions_up_to(columns, device) - expand_dims(ops::positions_up_to(rows, device), 1);
}

// The same for the matrices of `a`. Like NumPy, this takes a vector as each row of a square.
Array heights_in(const Array& a) {
  if (a.ndim() == 0) fail<ShapeError>("a 0-d array has no diagonal; reshape it to (1, 1) first");
  return heights(a.shape(a.ndim() == 1 ? -1 : -2), a.shape(-1), a.device());
}

}  // namespace

Array zeros(const Shape& shape, DType dtype) {
  const ApiScope scope("zeros");
  return full(shape, 0, dtype);
}

Array ones(const Shape& shape, DType dtype) {
  const ApiScope scope("ones");
  return full(shape, 1, dtype);
}

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype) {
  const ApiScope scope("full");
  return ops::fill(shape, value, dtype.value_or(graph::default_dtype(value)), default_device());
}

Array empty(const Shape& shape, DType dtype) {
  const ApiScope scope("empty");
  return zeros(shape, dtype);
}

Array zeros_like(const Array& a, std::optional<DType> dtype) {
  const ApiScope scope("zeros_like");
  return full_like(a, 0, dtype);
}

Array ones_like(const Array& a, std::optional<DType> dtype) {
  const ApiScope scope("ones_like");
  return full_like(a, 1, dtype);
}

Array full_like(const Array& a, Scalar value, std::optional<DType> dtype) {
  const ApiScope scope("full_like");
  if (graph::Access::stands_in(a))
    return ops::lift_unary(a, [&](const Array& x) { return full_like(x, value, dtype); });
  return ops::fill(a.shape(), value, dtype.value_or(a.dtype()), a.device());
}

Array empty_like(const Array& a, std::optional<DType> dtype) {
  const ApiScope scope("empty_like");
  return zeros_like(a, dtype);
}

std::vector<Array> meshgrid(const std::vector<Array>& coordinates, MeshgridOptions options) {
  const ApiScope scope("meshgrid");
  const std::size_t ndim = coordinates.size();
  const bool swapped = options.indexing == GridIndexing::xy && ndim > 1;
  std::vector<Array> lines;
  lines.reserve(ndim);
  for (std::size_t i = 0; i < ndim; ++i) {
    Shape shape = graph::filled(ndim, 1);
    shape[swapped && i < 2 ? 1 - i : i] = coordinates[i].size();
    lines.push_back(reshape(coordinates[i], shape));
  }
  return options.sparse ? lines : broadcast_arrays(lines);
}

Array eye(std::int64_t n, DType dtype) { return eye(n, n, dtype); }

Array eye(std::int64_t rows, std::int64_t columns, DType dtype) {
  return eye(rows, columns, {.dtype = dtype});
}

Array eye(std::int64_t n, const EyeOptions& options) { return eye(n, n, options); }

Array eye(std::int64_t rows, std::int64_t columns, const EyeOptions& options) {
  const ApiScope scope("eye");
  const DType dtype = options.dtype.value_or(graph::promote(float64, options.value));
  const Array value = ops::constant(options.value, dtype, default_device());
  Shape shape = options.batch;
  shape.push_back(rows);
  shape.push_back(columns);
  return where(heights(rows, columns) == options.offset, value, zeros(shape, dtype));
}

Array tri(std::int64_t n, DType dtype) { return tri(n, n, dtype); }

Array tri(std::int64_t rows, std::int64_t columns, DType dtype) {
  return tri(rows, columns, {.dtype = dtype});
}

Array tri(std::int64_t n, TriOptions options) { return tri(n, n, options); }

Array tri(std::int64_t rows, std::int64_t columns, TriOptions options) {
  const ApiScope scope("tri");
  return (heights(rows, columns) <= options.offset).astype(options.dtype);
}

// Here and below, `false` is the zero that promotes no dtype.
Array tril(const Array& a, std::int64_t offset) {
  const ApiScope scope("tril");
  return where(heights_in(a) <= offset, a, false);
}

Array triu(const Array& a, std::int64_t offset) {
  const ApiScope scope("triu");
  return where(heights_in(a) >= offset, a, false);
}

Array diag(const Array& a, std::int64_t offset) {
  const ApiScope scope("diag");
  if (a.ndim() == 2) return diagonal(a, offset);
  if (a.ndim() != 1) {
    fail<ShapeError>("needs a vector or a matrix, but the shape is {}; for a batch use diagonal",
                     a.shape());
  }
  if (offset < -graph::max_elements || offset > graph::max_elements) {
    fail<LimitError>("offset {} gives a matrix beyond the limit of 2^56 elements", offset);
  }
  const Array by_column = pad(a, {offset > 0 ? PadWidth(offset, 0) : PadWidth(0, -offset)});
  return where(heights_in(by_column) == offset, by_column, false);
}

Array from_host(const std::vector<bool>& values, const Shape& shape, std::optional<DType> dtype) {
  const std::vector<std::uint8_t> flags(values.begin(), values.end());
  return from_bytes(std::as_bytes(std::span(flags)), shape, bool_, dtype);
}

}  // namespace sinter
