// New arrays. Those made from an array are on its device, and the rest on the default device.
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

#pragma GCC visibility push(default)
namespace sinter {

/// An array of zeros.
Array zeros(const Shape& shape, DType dtype = float64);
/// An array of ones.
Array ones(const Shape& shape, DType dtype = float64);
/// An array of `value`; bool, int64, float64 or complex128 by its kind unless `dtype` is given.
Array full(const Shape& shape, Scalar value, std::optional<DType> dtype = {});
/// An array to be written before it is read. Its elements are unspecified.
Array empty(const Shape& shape, DType dtype = float64);

/// Zeros with the shape, device and, unless given, dtype of `a`.
Array zeros_like(const Array& a, std::optional<DType> dtype = {});
/// Ones with the shape, device and, unless given, dtype of `a`.
Array ones_like(const Array& a, std::optional<DType> dtype = {});
/// `value` with the shape, device and, unless given, dtype of `a`.
Array full_like(const Array& a, Scalar value, std::optional<DType> dtype = {});
/// Unspecified elements with the shape, device and, unless given, dtype of `a`.
Array empty_like(const Array& a, std::optional<DType> dtype = {});

/// 0, 1, … below `stop`.
Array arange(Scalar stop, std::optional<DType> dtype = {});
/// `start`, `start + 1`, … below `stop`.
Array arange(Scalar start, Scalar stop, std::optional<DType> dtype = {});
/// `start`, `start + step`, … short of `stop`; int64 if all three are integers, else float64.
Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype = {});

/// Options of `linspace` and `geomspace`.
struct LinspaceOptions {
  bool endpoint = true;             ///< End at `stop`, rather than one step short of it.
  std::optional<DType> dtype = {};  ///< By default float64, or complex128 if an end is complex.
};

/// `count` evenly spaced values from `start` to `stop`, both included.
Array linspace(Scalar start, Scalar stop, std::int64_t count = 50,
               const LinspaceOptions& options = {});
Array linspace(Scalar start, Scalar stop, std::int64_t count, DType dtype);

/// Options of `logspace`.
struct LogspaceOptions {
  bool endpoint = true;             ///< End at the power `stop`, rather than one step short of it.
  double base = 10;                 ///< What is raised to each power.
  std::optional<DType> dtype = {};  ///< By default float64, or complex128 if an end is complex.
};

/// The base to each of the powers `linspace(start, stop, count)`.
Array logspace(Scalar start, Scalar stop, std::int64_t count = 50,
               const LogspaceOptions& options = {});
Array logspace(Scalar start, Scalar stop, std::int64_t count, DType dtype);

/// `count` values from `start` to `stop`, each the same multiple of the one before it. Neither end
/// may be 0.
Array geomspace(Scalar start, Scalar stop, std::int64_t count = 50,
                const LinspaceOptions& options = {});
Array geomspace(Scalar start, Scalar stop, std::int64_t count, DType dtype);

/// Which axes of a grid its first two coordinates run along.
enum class GridIndexing : std::uint8_t {
  xy,  ///< Axes 1 and 0, as in an image.
  ij,  ///< Axes 0 and 1, as in a matrix.
};

/// Options of `meshgrid`.
struct MeshgridOptions {
  GridIndexing indexing = GridIndexing::xy;
  bool sparse = false;  ///< Leave each result with extent 1 along the others' axes.
};

/// Each list of coordinates, spread over the grid that they span together.
std::vector<Array> meshgrid(const std::vector<Array>& coordinates, MeshgridOptions options = {});

/// The coordinates of every element of `shape`. The first axis of the result says along which axis.
Array indices(const Shape& shape, DType dtype = int64);

/// Options of `eye`.
struct EyeOptions {
  std::int64_t offset = 0;          ///< How far above the main diagonal the values lie.
  Scalar value = 1;                 ///< What lies on the diagonal.
  Shape batch = {};                 ///< Leading axes, along which the matrix repeats.
  std::optional<DType> dtype = {};  ///< By default float64, or complex128 for a complex value.
};

/// The `n` × `n` identity matrix.
Array eye(std::int64_t n, DType dtype = float64);
/// A `rows` × `columns` matrix with ones on its diagonal.
Array eye(std::int64_t rows, std::int64_t columns, DType dtype = float64);
/// Matrices with one value along one diagonal: `eye(3, {.offset = 1, .batch = {8}})`.
Array eye(std::int64_t n, const EyeOptions& options);
Array eye(std::int64_t rows, std::int64_t columns, const EyeOptions& options);

/// Options of `tri`.
struct TriOptions {
  std::int64_t offset = 0;  ///< How far above the main diagonal the ones reach.
  DType dtype = float64;
};

/// A matrix with ones on and below its diagonal, and zeros above.
Array tri(std::int64_t n, DType dtype = float64);
Array tri(std::int64_t rows, std::int64_t columns, DType dtype = float64);
Array tri(std::int64_t n, TriOptions options);
Array tri(std::int64_t rows, std::int64_t columns, TriOptions options);

/// The matrices in the last two axes, zeroed above the diagonal that is `offset` above the main.
Array tril(const Array& a, std::int64_t offset = 0);
/// The matrices in the last two axes, zeroed below the diagonal that is `offset` above the main.
Array triu(const Array& a, std::int64_t offset = 0);

/// For a vector, the square matrix that has it `offset` above the main diagonal. For a matrix, the
/// vector that lies there.
Array diag(const Array& a, std::int64_t offset = 0);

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
#pragma GCC visibility pop
