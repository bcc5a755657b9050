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

/// The literals that have the bits of `value`, but perhaps for those in `ignored`.
struct BitPattern {
  Literal value;
  Literal ignored = {};

  bool matches(const Literal& literal) const {
    const auto differing = [&](std::size_t word) {
      return (literal.bits[word] ^ value.bits[word]) & ~ignored.bits[word];
    };
    return differing(0) == 0 && differing(1) == 0;
  }
};

/// The zeros of an inexact dtype, of either sign.
BitPattern any_zero(DType dtype);

/// The negative of an element of an inexact dtype.
Literal negated(const Literal& literal, DType dtype);

/// An element of `dtype` in the dtype that its arithmetic is done in.
Literal widened(const Literal& literal, DType dtype);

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
