// The naive evaluator's arrays, and the ways to rearrange them.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <vector>

#include "tests/random/naive/range.hpp"

namespace sinter::naive {

/// A shape, the coordinates of an element, or a list of axes.
using Sizes = std::vector<std::size_t>;

/// The imaginary part of a real dtype is 0.
struct Element {
  Range re = {}, im = {};

  bool varies() const { return re.varies || im.varies; }
  static Element anything(DType dtype, bool may_vary);
};

/// Thrown for operands that an operation does not take, or a result too large for plain loops.
struct Unsuitable : std::exception {};

/// Throws `Unsuitable` unless `condition` holds.
void require(bool condition);

/// The product of the extents.
std::size_t count_of(const Sizes& shape);

/// Elements in row-major order.
struct Tensor {
  static constexpr std::size_t most_elements = 150'000;

  /// Zeros.
  Tensor(DType element_dtype, Sizes extents);

  DType dtype;
  Sizes shape;
  std::vector<Element> elements;
  bool is_weak = false;  ///< It stands for a C++ number.

  const Format& format() const { return format_of(dtype); }
  std::size_t rank() const { return shape.size(); }
  std::size_t size() const { return elements.size(); }
  /// The row-major position of `at`, which is broadcast if it has more or longer axes.
  std::size_t position(const Sizes& at) const;
  const Element& operator[](const Sizes& at) const { return elements[position(at)]; }
  /// Whether every number `is_moderate`.
  bool is_moderate() const;
};

/// Visits the coordinates of `shape` in row-major order.
void for_each_point(const Sizes& shape, const std::function<void(const Sizes&)>& visit);

/// The tensor that has `element(at)` at each point.
Tensor tabulate(DType dtype, const Sizes& shape,
                const std::function<Element(const Sizes&)>& element);

/// A tensor of which nothing is known.
Tensor unknown(DType dtype, const Sizes& shape);

/// The shape that both broadcast to.
Sizes broadcast(const Sizes& a, const Sizes& b);

/// NumPy's functions of these names.
Tensor broadcast_to(const Tensor& a, const Sizes& shape);
Tensor reshape(Tensor a, const Sizes& shape);
Tensor transpose(const Tensor& a, const Sizes& order);
Tensor moveaxis(const Tensor& a, std::size_t from, std::size_t to);
Tensor concatenate(const Tensor& a, const Tensor& b, std::size_t axis);

}  // namespace sinter::naive
