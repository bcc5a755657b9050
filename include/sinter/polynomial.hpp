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

/// Options of `polyfit`.
struct PolyfitOptions {
  std::optional<Array> w = {};       ///< What each point's error is multiplied by.
  std::optional<double> rcond = {};  ///< As in `linalg::lstsq`.
};

/// The coefficients of the polynomial that fits the points best in least squares, highest power
/// first. Each column of a 2-d `y` gets a column of its own.
Array polyfit(const Array& x, const Array& y, std::int64_t degree,
              const PolyfitOptions& options = {});

/// The complex roots of a polynomial, whose highest power comes first. Their number depends on its
/// leading zeros, so the call evaluates the coefficients and waits.
Array roots(const Array& coefficients);

/// Options of `vander`.
struct VanderOptions {
  std::optional<std::int64_t> columns = {};  ///< By default, as many as there are rows.
  bool increasing = false;                   ///< Put the power 0 first, rather than last.
};

/// The Vandermonde matrix, which has the powers of each element of a vector as a row.
Array vander(const Array& x, VanderOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
