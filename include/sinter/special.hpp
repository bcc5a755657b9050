// Special functions of each element, as in scipy.special. They take real operands, and give NaN
// outside their domains.
#pragma once

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The gamma function, which is `(x - 1)!` at whole numbers.
Array gamma(const Array& x);
/// `log(abs(gamma(x)))` without overflow on the way.
Array gammaln(const Array& x);
/// The sign of `gamma(x)`.
Array gammasgn(const Array& x);
/// The derivative of `gammaln`.
Array digamma(const Array& x);
/// The `n`th derivative of `digamma`, for integers `n`.
Array polygamma(const Operand& n, const Operand& x);
/// The regularised lower incomplete gamma function: the share of `gamma(a)` that lies below `x`.
Array gammainc(const Operand& a, const Operand& x);
/// `1 - gammainc(a, x)`, accurate where that is small.
Array gammaincc(const Operand& a, const Operand& x);

/// `gamma(a) * gamma(b) / gamma(a + b)` without overflow on the way.
Array beta(const Operand& a, const Operand& b);
/// `log(abs(beta(a, b)))`, accurate for large operands too.
Array betaln(const Operand& a, const Operand& b);
/// The regularised incomplete beta function: the share of `beta(a, b)` that lies below `x`.
Array betainc(const Operand& a, const Operand& b, const Operand& x);

/// The Bessel function of the first kind, of order 0.
Array j0(const Array& x);
/// The same of order 1.
Array j1(const Array& x);
/// The same of the integer order `n`.
Array jn(const Operand& n, const Operand& x);
/// The Bessel function of the second kind, of order 0.
Array y0(const Array& x);
/// The same of order 1.
Array y1(const Array& x);
/// The same of the integer order `n`.
Array yn(const Operand& n, const Operand& x);

/// The modified Bessel function of the first kind, of order 0.
Array i0(const Array& x);
/// The same of order 1.
Array i1(const Array& x);
/// `i0(x) * exp(-abs(x))` without overflow on the way.
Array i0e(const Array& x);
/// `i1(x) * exp(-abs(x))`, likewise.
Array i1e(const Array& x);
/// The modified Bessel function of the second kind, of order 0.
Array k0(const Array& x);
/// The same of order 1.
Array k1(const Array& x);
/// `k0(x) * exp(x)` without underflow on the way.
Array k0e(const Array& x);
/// `k1(x) * exp(x)`, likewise.
Array k1e(const Array& x);

/// The inverse of `erf`.
Array erfinv(const Array& y);
/// The inverse of `erfc`.
Array erfcinv(const Array& y);
/// `erfc(x) * exp(x * x)` without underflow on the way.
Array erfcx(const Array& x);
/// The standard normal distribution function.
Array ndtr(const Array& x);
/// `log(ndtr(x))`, accurate in both tails.
Array log_ndtr(const Array& x);
/// The inverse of `ndtr`.
Array ndtri(const Array& p);

/// `1 / (1 + exp(-x))`.
Array expit(const Array& x);
/// `log(expit(x))`, accurate in both tails.
Array log_expit(const Array& x);
/// `log(p / (1 - p))`, the inverse of `expit`.
Array logit(const Array& p);
/// `x * log(y)`, but 0 where `x` is 0 and `y` is not NaN.
Array xlogy(const Operand& x, const Operand& y);
/// `x * log1p(y)`, likewise.
Array xlog1py(const Operand& x, const Operand& y);
/// `-xlogy(x, x)`, but −infinity for a negative `x`.
Array entr(const Array& x);

}  // namespace sinter
#pragma GCC visibility pop
