// New arrays. All are made on the default device, but for the `_like` forms.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/error.hpp>

namespace sinter {

/// An array of zeros.
Array zeros(const Shape& shape, DType dtype = float64);
/// An array of ones.
Array ones(const Shape& shape, DType dtype = float64);
/// An array of `value`; bool, int64, float64 or complex128 by its kind unless `dtype` is given.
Array full(const Shape& shape, Scalar value, std::optional<DType> dtype = {});

/// Zeros with the shape, device and, unless given, dtype of `a`.
Array zeros_like(const Array& a, std::optional<DType> dtype = {});
/// Ones with the shape, device and, unless given, dtype of `a`.
Array ones_like(const Array& a, std::optional<DType> dtype = {});
/// `value` with the shape, device and, unless given, dtype of `a`.
Array full_like(const Array& a, Scalar value, std::optional<DType> dtype = {});

/// 0, 1, … below `stop`.
Array arange(Scalar stop, std::optional<DType> dtype = {});
/// `start`, `start + 1`, … below `stop`.
Array arange(Scalar start, Scalar stop, std::optional<DType> dtype = {});
/// `start`, `start + step`, … short of `stop`; int64 if all three are integers, else float64.
Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype = {});

/// `count` evenly spaced values from `start` to `stop`, both included.
Array linspace(double start, double stop, std::int64_t count = 50, DType dtype = float64);

/// The `n` × `n` identity matrix.
Array eye(std::int64_t n, DType dtype = float64);
/// A `rows` × `columns` matrix with ones on its diagonal.
Array eye(std::int64_t rows, std::int64_t columns, DType dtype = float64);

/// Copies row-major elements of `dtype` from raw bytes, converting them to `as` if that is given.
Array from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype,
                 std::optional<DType> as = {});

/// Copies row-major elements from a vector, span or other contiguous container.
template <class Range>
  requires Element<std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>>
Array from_host(const Range& values, const Shape& shape, std::optional<DType> dtype = {}) {
  using T = std::remove_cvref_t<decltype(*std::data(values))>;
  const std::span<const T> elements(std::data(values), std::size(values));
  return from_bytes(std::as_bytes(elements), shape, dtype_of<T>, dtype);
}

/// Copies row-major booleans.
Array from_host(const std::vector<bool>& values, const Shape& shape,
                std::optional<DType> dtype = {});

/// Copies a container into a one-dimensional array.
template <class Range>
auto from_host(const Range& values) -> decltype(from_host(values, Shape{std::size(values)})) {
  return from_host(values, Shape{std::size(values)});
}

namespace detail {

template <Element T>
void flatten(T value, std::size_t /*depth*/, Shape& /*shape*/, std::vector<T>& values) {
  values.push_back(value);
}

template <class Item, Element T>
void flatten(std::initializer_list<Item> list, std::size_t depth, Shape& shape,
             std::vector<T>& values) {
  const auto length = static_cast<std::int64_t>(list.size());
  if (depth == shape.size()) shape.push_back(length);
  if (shape[depth] != length) {
    throw ShapeError("array: lists of lengths " + std::to_string(shape[depth]) + " and " +
                     std::to_string(length) + " stand side by side; give them one length");
  }
  for (const Item& item : list) flatten(item, depth + 1, shape, values);
}

template <Element T, class Nested>
Array from_literal(const Nested& nested, std::optional<DType> dtype) {
  Shape shape;
  std::vector<T> values;
  flatten(nested, 0, shape, values);
  return from_host(values, shape, dtype.value_or(std::same_as<T, int> ? int64 : dtype_of<T>));
}

}  // namespace detail

/// An array from a number or nested braces: `array({{1.0, 2.0}, {3.0, 4.0}})`. Unless given, the
/// dtype is that of the C++ elements, except that plain `int` gives int64.
template <Element T>
Array array(T value, std::optional<DType> dtype = {}) {
  return detail::from_literal<T>(value, dtype);
}
template <Element T>
Array array(std::initializer_list<T> values, std::optional<DType> dtype = {}) {
  return detail::from_literal<T>(values, dtype);
}
template <Element T>
Array array(std::initializer_list<std::initializer_list<T>> values,
            std::optional<DType> dtype = {}) {
  return detail::from_literal<T>(values, dtype);
}
template <Element T>
Array array(std::initializer_list<std::initializer_list<std::initializer_list<T>>> values,
            std::optional<DType> dtype = {}) {
  return detail::from_literal<T>(values, dtype);
}
template <Element T>
Array array(
    std::initializer_list<std::initializer_list<std::initializer_list<std::initializer_list<T>>>>
        values,
    std::optional<DType> dtype = {}) {
  return detail::from_literal<T>(values, dtype);
}

}  // namespace sinter
