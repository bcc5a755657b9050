// Polynomials as vectors of coefficients, from the highest power down. elementwise.hpp has
// `polyval`.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The sum of two polynomials.
Array polyadd(const Array& p, const Array& q);
/// `p` less `q`.
Array polysub(const Array& p, const Array& q);
/// The product of two polynomials.
Array polymul(const Array& p, const Array& q);

/// The derivative, taken `order` times.
Array polyder(const Array& p, std::int64_t order = 1);
/// The integral, taken `order` times. The `constants` of integration are one for all, or a vector.
Array polyint(const Array& p, std::int64_t order = 1, const Operand& constants = 0);

/// The polynomial that has these `roots`, and 1 as its first coefficient.
Array poly(const Array& roots);

/// Options of `vander`.
struct VanderOptions {
  std::optional<std::int64_t> columns = {};  ///< By default, as many as there are rows.
  bool increasing = false;                   ///< Put the power 0 first, rather than last.
};

/// The Vandermonde matrix, which has the powers of each element of a vector as a row.
Array vander(const Array& x, VanderOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
