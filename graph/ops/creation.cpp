#include <algorithm>
#include <cmath>
#include <limits>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "graph/ops/lookup.hpp"
#include "graph/ops/map.hpp"
#include "graph/wide.hpp"

namespace sinter {
namespace {

using graph::Category;
using graph::fail;
using graph::Operation;
using graph::to_double;
using graph::to_wide;
using graph::Wide;

Array iota(std::int64_t count) { return graph::positions_up_to(count, default_device()); }

std::int64_t checked_count(long double count) {
  if (std::isnan(count)) fail<ValueError>("the start, stop and step do not give a length");
  if (count > graph::max_elements) fail<LimitError>("the range has more than 2^56 elements");
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

Array whole_range(const Scalar& start, const Scalar& stop, const Scalar& step, DType dtype) {
  const Wide stride = to_wide(step);
  const Wide span = to_wide(stop) - to_wide(start) + stride - (stride > 0 ? 1 : -1);
  const Wide count = span / stride;
  graph::make_literal(start, dtype);  // Refuses a start that the dtype cannot hold.
  Array values = iota(checked_count(static_cast<long double>(count)));
  if (stride != 1) values = values * static_cast<std::int64_t>(stride);
  values = values + static_cast<std::int64_t>(to_wide(start));
  return (graph::default_dtype(start) == uint64 ? values.astype(uint64) : values).astype(dtype);
}

// Like NumPy, this steps by the difference of the first two elements as the dtype holds them.
Array fractional_range(double start, double stop, double step, DType dtype) {
  const double steps = (stop - start) / step;
  const bool underflowed = steps == 0 && stop != start && !std::signbit(steps);
  const std::int64_t count = underflowed ? 1 : checked_count(std::ceil(steps));
  const DType working = graph::is_inexact(dtype) ? graph::compute_dtype(dtype) : int64;
  const auto element = [&](double value) {
    return graph::constant(value, dtype, default_device()).astype(working);
  };
  const Array first = element(start);
  const Array second = element(count > 1 ? start + step : start);
  return (iota(count).astype(working) * (second - first) + first).astype(dtype);
}

std::complex<double> to_complex(const Scalar& number) {
  const auto* complex = std::get_if<std::complex<double>>(&number.value());
  return complex ? *complex : to_double(number);
}

template <class Number>
Array evenly_spaced(Number start, Number stop, std::int64_t count, bool endpoint) {
  if (count < 0) fail<ValueError>("the count, {}, is negative", count);
  const Array position = iota(count);
  const std::int64_t steps = endpoint ? count - 1 : count;
  const Number step = steps > 0 ? (stop - start) / static_cast<double>(steps) : Number();
  const bool underflowed = steps > 0 && step == Number();
  const Array values = (underflowed ? position / steps * (stop - start) : position * step) + start;
  return endpoint ? where(position == std::max<std::int64_t>(steps, 1), stop, values) : values;
}

// `values` in the dtype that was asked for, if one was.
Array converted(const Array& values, std::optional<DType> dtype) {
  if (!dtype) return values;
  if (graph::is_complex(values.dtype()) && !graph::is_complex(*dtype)) {
    fail<DTypeError>("{} cannot hold the values between complex ends; use a complex dtype", *dtype);
  }
  return values.astype(*dtype);
}

bool is_integer(std::optional<DType> dtype) {
  return dtype && graph::category(*dtype) == Category::integer;
}

// How far above the main diagonal each element of a matrix lies.
Array heights(std::int64_t rows, std::int64_t columns, Device device = default_device()) {
  graph::check_shape({rows, columns});
  return graph::positions_up_to(columns, device) -
         expand_dims(graph::positions_up_to(rows, device), 1);
}

// The same for the matrices of `a`. Like NumPy, this takes a vector as each row of a square.
Array heights_in(const Array& a) {
  if (a.ndim() == 0) fail<ShapeError>("a 0-d array has no diagonal; reshape it to (1, 1) first");
  return heights(a.shape(a.ndim() == 1 ? -1 : -2), a.shape(-1), a.device());
}

}  // namespace

Array zeros(const Shape& shape, DType dtype) {
  const Operation operation("zeros");
  return full(shape, 0, dtype);
}

Array ones(const Shape& shape, DType dtype) {
  const Operation operation("ones");
  return full(shape, 1, dtype);
}

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype) {
  const Operation operation("full");
  return graph::fill(shape, value, dtype.value_or(graph::default_dtype(value)), default_device());
}

Array empty(const Shape& shape, DType dtype) {
  const Operation operation("empty");
  return zeros(shape, dtype);
}

Array zeros_like(const Array& a, std::optional<DType> dtype) {
  const Operation operation("zeros_like");
  return full_like(a, 0, dtype);
}

Array ones_like(const Array& a, std::optional<DType> dtype) {
  const Operation operation("ones_like");
  return full_like(a, 1, dtype);
}

Array full_like(const Array& a, Scalar value, std::optional<DType> dtype) {
  const Operation operation("full_like");
  return graph::fill(a.shape(), value, dtype.value_or(a.dtype()), a.device());
}

Array empty_like(const Array& a, std::optional<DType> dtype) {
  const Operation operation("empty_like");
  return zeros_like(a, dtype);
}

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Array arange(Scalar start, Scalar stop, std::optional<DType> dtype) {
  return arange(start, stop, 1, dtype);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const Operation operation("arange");
  const Category widest =
      std::max({graph::category(start), graph::category(stop), graph::category(step)});
  if (widest == Category::complex) {
    fail<DTypeError>("the start, stop and step must be real; write start + step * arange(count)");
  }
  if (to_double(step) == 0) fail<ValueError>("the step is zero");
  if (widest == Category::floating) {
    return fractional_range(to_double(start), to_double(stop), to_double(step),
                            dtype.value_or(float64));
  }
  return whole_range(start, stop, step,
                     dtype.value_or(std::max(graph::default_dtype(start), int64)));
}

Array linspace(double start, double stop, std::int64_t count, DType dtype) {
  return linspace(start, stop, count, {.dtype = dtype});
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, DType dtype) {
  return linspace(start, stop, count, {.dtype = dtype});
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, const LinspaceOptions& options) {
  const Operation operation("linspace");
  if (std::max(graph::category(start), graph::category(stop)) == Category::complex) {
    return converted(evenly_spaced(to_complex(start), to_complex(stop), count, options.endpoint),
                     options.dtype);
  }
  const Array values = evenly_spaced(to_double(start), to_double(stop), count, options.endpoint);
  return converted(is_integer(options.dtype) ? floor(values) : values, options.dtype);
}

Array logspace(Scalar start, Scalar stop, std::int64_t count, DType dtype) {
  return logspace(start, stop, count, {.dtype = dtype});
}

Array logspace(Scalar start, Scalar stop, std::int64_t count, const LogspaceOptions& options) {
  const Operation operation("logspace");
  const Array powers =
      pow(options.base, linspace(start, stop, count, {.endpoint = options.endpoint}));
  if (!is_integer(options.dtype)) return converted(powers, options.dtype);
  // `pow` may fall just short of a whole number, which must not be truncated to the one below.
  constexpr double error = 4 * std::numeric_limits<double>::epsilon();
  const Array nearest = round(powers);
  return converted(where(abs(powers - nearest) <= error * abs(powers), nearest, powers),
                   options.dtype);
}

std::vector<Array> meshgrid(const std::vector<Array>& coordinates, MeshgridOptions options) {
  const Operation operation("meshgrid");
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
  const Operation operation("eye");
  const DType dtype = options.dtype.value_or(graph::promote(float64, options.value));
  const Array value = graph::constant(options.value, dtype, default_device());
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
  const Operation operation("tri");
  return (heights(rows, columns) <= options.offset).astype(options.dtype);
}

// Here and below, `false` is the zero that promotes no dtype.
Array tril(const Array& a, std::int64_t offset) {
  const Operation operation("tril");
  return where(heights_in(a) <= offset, a, false);
}

Array triu(const Array& a, std::int64_t offset) {
  const Operation operation("triu");
  return where(heights_in(a) >= offset, a, false);
}

Array diag(const Array& a, std::int64_t offset) {
  const Operation operation("diag");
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
