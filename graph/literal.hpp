#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <sinter/dtype.hpp>
#include <sinter/scalar.hpp>

namespace sinter::graph {

/// The bytes of one element. Equality is of bits, so 0 and −0 differ and NaN equals itself.
struct Literal {
  std::array<std::uint64_t, 2> bits{};

  friend bool operator==(const Literal&, const Literal&) = default;
};

/// Whether `number` is within the range of `dtype`, which only an integer dtype can fail.
bool fits(const Scalar& number, DType dtype);

/// `number` as an element of `dtype`; throws if that would wrap it or drop an imaginary part.
Literal make_literal(const Scalar& number, DType dtype);

/// The real part of `number`.
double to_double(const Scalar& number);

/// A short decimal form, for messages and pictures.
std::string describe(const Scalar& number);
std::string describe(const Literal& literal, DType dtype);

}  // namespace sinter::graph
