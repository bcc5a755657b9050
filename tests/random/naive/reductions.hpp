// Whatever combines the elements of a line, in an order that the library is free to choose.
#pragma once

#include <complex>
#include <span>
#include <string_view>

#include "tests/random/naive/tensor.hpp"

namespace sinter::naive {

/// A running "add", "multiply", "minimum" or "maximum" of elements in any order.
class Accumulator {
 public:
  /// For elements of `dtype`, each step being rounded to `working`.
  Accumulator(std::string_view function, DType dtype, DType working);

  void take(const Element& x);
  /// The result so far, rounded to the dtype.
  Element result() const;

 private:
  void take_factor(const Element& x);
  Element product() const;

  std::string_view function_;
  DType dtype_, working_;
  Wide count_ = 0;
  Element folded_;  // Where order cannot matter.
  Sum re_, im_;
  // Of a product of floats: its value, how far the factors' ranges can move it as a share of that,
  // the extremes that part of it can reach, and the product of its significands as odd integers.
  std::complex<Wide> product_ = 1;
  Wide doubt_ = 0, largest_ = 1, smallest_ = 1, significand_ = 1;
};

/// Where the first "minimum" or "maximum" of a line is.
Range position_of(std::string_view extreme, std::span<const Element> line);

/// The library's reduction of that name, such as "argmin", over ascending `axes`.
Tensor reduce(std::string_view name, const Tensor& a, const Sizes& axes, bool keepdims,
              int ddof = 0);

/// The library's scan of that name, such as "cumsum".
Tensor scan(std::string_view name, const Tensor& a, std::size_t axis);

/// The library's "sort" or "argsort", of real elements.
Tensor sort(std::string_view name, const Tensor& a, std::size_t axis, bool descending);

}  // namespace sinter::naive
