#include <algorithm>
#include <cmath>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::Category;
using graph::fail;
using graph::Operation;
using graph::to_double;

Array iota(std::int64_t count) {
  return graph::make_leaf(graph::Iota{}, int64, {count}, default_device());
}

// Holds the difference of any two 64-bit integers.
__extension__ using Wide = __int128;

Wide to_wide(const Scalar& number) {
  if (const auto* large = std::get_if<std::uint64_t>(&number.value())) return *large;
  if (const auto* whole = std::get_if<std::int64_t>(&number.value())) return *whole;
  return std::get<bool>(number.value()) ? 1 : 0;
}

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

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Array arange(Scalar start, Scalar stop, std::optional<DType> dtype) {
  return arange(start, stop, 1, dtype);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const Operation operation("arange");
  const Category widest =
      std::max({graph::category(start), graph::category(stop), graph::category(step)});
  if (widest == Category::complex) fail<DTypeError>("the start, stop and step must be real");
  if (to_double(step) == 0) fail<ValueError>("the step is zero");
  if (widest == Category::floating) {
    return fractional_range(to_double(start), to_double(stop), to_double(step),
                            dtype.value_or(float64));
  }
  return whole_range(start, stop, step,
                     dtype.value_or(std::max(graph::default_dtype(start), int64)));
}

Array linspace(double start, double stop, std::int64_t count, DType dtype) {
  const Operation operation("linspace");
  if (count < 0) fail<ValueError>("the count, {}, is negative", count);
  const Array position = iota(count);
  const double step = count > 1 ? (stop - start) / static_cast<double>(count - 1) : 0;
  const Array values =
      where(position == std::max<std::int64_t>(count - 1, 1), stop, position * step + start);
  const bool whole = graph::category(dtype) == Category::integer;
  return (whole ? floor(values) : values).astype(dtype);
}

Array eye(std::int64_t n, DType dtype) { return eye(n, n, dtype); }

Array eye(std::int64_t rows, std::int64_t columns, DType dtype) {
  const Operation operation("eye");
  graph::check_shape({rows, columns});
  return (expand_dims(iota(rows), 1) == iota(columns)).astype(dtype);
}

Array from_host(const std::vector<bool>& values, const Shape& shape, std::optional<DType> dtype) {
  const std::vector<std::uint8_t> flags(values.begin(), values.end());
  return from_bytes(std::as_bytes(std::span(flags)), shape, bool_, dtype);
}

}  // namespace sinter
