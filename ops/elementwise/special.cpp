#include <numbers>

#include <sinter/nn.hpp>
#include <sinter/special.hpp>

#include "graph/scalar/bessel.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"
#include "ops/core/rules.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Op;
using ops::map;

constexpr long double root_half = std::numbers::sqrt2_v<long double> / 2;

// `formula` in float32 or wider, rounded once.
template <class Formula>
Array composed(const char* name, const Array& a, Formula formula) {
  const ApiScope scope(name);
  const Array x = ops::as_real_float(a);
  return formula(ops::in_compute_dtype(x)).astype(x.dtype());
}

template <class Formula>
Array composed(const char* name, const Operand& a, const Operand& b, Formula formula) {
  const ApiScope scope(name);
  const DType dtype = ops::real_float_dtype(a, b);
  const Device device = ops::device_of({&a, &b});
  return formula(ops::in_compute_dtype(a, dtype, device), ops::in_compute_dtype(b, dtype, device))
      .astype(dtype);
}

Operand checked_order(const Operand& n, DType wanted) {
  const DType dtype = n.array() ? n.array()->dtype() : graph::default_dtype(*n.scalar());
  if (graph::is_inexact(dtype)) {
    graph::fail<DTypeError>("the order must be an integer, not {}", dtype);
  }
  if (n.array()) {
    static_assert(scalar::highest_order == 100000);
    const Array order = n.array()->astype(wanted);
    return ops::require(abs(order) <= scalar::highest_order, "an order is beyond ±100000", order);
  }
  if (std::abs(graph::to_double(*n.scalar())) > scalar::highest_order) {
    graph::fail<ValueError>("the order {} is beyond ±{}", graph::describe(*n.scalar()),
                            scalar::highest_order);
  }
  return n;
}

// The order has no say in the dtype.
Array of_order(const char* name, Op op, const Operand& n, const Operand& x) {
  const ApiScope scope(name);
  return composed(name, ops::in_own_dtype(x, ops::device_of({&n})), [&](const Array& wide) {
    return map(name, op, checked_order(n, wide.dtype()), wide);
  });
}

Array is_odd(const Array& whole) { return whole - 2 * floor(0.5 * whole) == 1; }

Array is_pole_of_gamma(const Array& x) { return x <= 0 && x == floor(x); }

// Whether `gamma(x)` is negative, for an `x` that is no pole.
Array has_negative_gamma(const Array& x) { return x < 0 && is_odd(floor(x)); }

// At a pole of one operand's gamma, the sign alternates with the other operand.
Array has_negative_beta(const Array& a, const Array& b) {
  const Array at_pole = is_odd(where(is_pole_of_gamma(a), b, a)) && a + b < 1 && isfinite(a + b);
  return where(is_pole_of_gamma(a) || is_pole_of_gamma(b), at_pole,
               has_negative_gamma(a) ^ has_negative_gamma(b) ^ has_negative_gamma(a + b));
}

// `exp` would overflow before the product does, so it is applied as two factors.
Array times_growth(const Array& scaled, const Array& x) {
  const Array root = exp(0.5 * abs(x));
  return scaled * root * root;
}

// `x * log(shift + y)`, where `logarithm` adds the shift itself.
Array times_logarithm(const Array& x, const Array& y, Array (*logarithm)(const Array&),
                      double shift) {
  const auto formula = [=](const Array& a, const Array& b) {
    return where(a == 0 && !isnan(b), 0, a * logarithm(b));
  };
  const auto slopes = [=](const Array& a, const Array& b, const Array& /*result*/) {
    return std::pair(logarithm(b), ops::chain(a, 1 / (shift + b)));
  };
  return ops::with_slopes(formula, slopes, x, y);
}

}  // namespace

Array gamma(const Array& x) { return map("gamma", Op::gamma, x); }
Array gammaln(const Array& x) { return map("gammaln", Op::gammaln, x); }
Array digamma(const Array& x) { return map("digamma", Op::digamma, x); }
Array polygamma(const Operand& n, const Operand& x) {
  return of_order("polygamma", Op::polygamma, n, x);
}
Array gammainc(const Operand& a, const Operand& x) { return map("gammainc", Op::gammainc, a, x); }
Array gammaincc(const Operand& a, const Operand& x) {
  return map("gammaincc", Op::gammaincc, a, x);
}

Array gammasgn(const Array& x) {
  return composed("gammasgn", x, [](const Array& t) {
    const Array sign = where(t < 0 && !has_negative_gamma(t), 1, copysign(1, t));
    return where(isnan(t) || (t < 0 && t == floor(t)), ops::not_a_number, sign);
  });
}

Array betaln(const Operand& a, const Operand& b) { return map("betaln", Op::betaln, a, b); }
Array betainc(const Operand& a, const Operand& b, const Operand& x) {
  return map("betainc", Op::betainc, a, b, x);
}

Array beta(const Operand& a, const Operand& b) {
  return composed("beta", a, b, [](const Array& first, const Array& second) {
    // `exp` magnifies the rounding of the logarithm.
    const Array x = first.astype(float64), y = second.astype(float64);
    const Array magnitude = exp(betaln(x, y));
    return where(has_negative_beta(x, y), -magnitude, magnitude);
  });
}

Array j0(const Array& x) { return map("j0", Op::jn, 0, x); }
Array j1(const Array& x) { return map("j1", Op::jn, 1, x); }
Array y0(const Array& x) { return map("y0", Op::yn, 0, x); }
Array y1(const Array& x) { return map("y1", Op::yn, 1, x); }
Array jn(const Operand& n, const Operand& x) { return of_order("jn", Op::jn, n, x); }
Array yn(const Operand& n, const Operand& x) { return of_order("yn", Op::yn, n, x); }

Array i0e(const Array& x) { return map("i0e", Op::i0e, x); }
Array i1e(const Array& x) { return map("i1e", Op::i1e, x); }
Array k0e(const Array& x) { return map("k0e", Op::k0e, x); }
Array k1e(const Array& x) { return map("k1e", Op::k1e, x); }

Array i0(const Array& x) {
  return composed("i0", x, [](const Array& t) { return times_growth(i0e(t), t); });
}
Array i1(const Array& x) {
  return composed("i1", x, [](const Array& t) { return times_growth(i1e(t), t); });
}
Array k0(const Array& x) {
  return composed("k0", x, [](const Array& t) { return k0e(t) * exp(-t); });
}
Array k1(const Array& x) {
  return composed("k1", x, [](const Array& t) { return k1e(t) * exp(-t); });
}

Array erfinv(const Array& y) { return map("erfinv", Op::erfinv, y); }
Array erfcx(const Array& x) { return map("erfcx", Op::erfcx, x); }
Array ndtri(const Array& p) { return map("ndtri", Op::ndtri, p); }

Array erfcinv(const Array& y) {
  return composed("erfcinv", y,
                  [](const Array& t) { return ndtri(0.5 * t) * -static_cast<double>(root_half); });
}

Array ndtr(const Array& x) {
  return composed("ndtr", x, [](const Array& t) {
    // On the left, `erfc` magnifies the rounding of its argument by hundreds. It is 0 by −40.
    const Array left = clip(t, -40, 0);
    const Array lost = std::numbers::sqrt2 * left * ops::scaling_rest(left, root_half);
    return erfc(t * -static_cast<double>(root_half)) * (0.5 - 0.5 * lost);
  });
}

Array log_ndtr(const Array& x) {
  return composed("log_ndtr", x, [](const Array& t) {
    const Array left = minimum(t, 0);
    const Array scaled = erfcx(left * -static_cast<double>(root_half));
    return where(t < 0, log(0.5 * scaled) - 0.5 * left * left, log1p(-ndtr(-t)));
  });
}

Array expit(const Array& x) { return composed("expit", x, nn::sigmoid); }
Array log_expit(const Array& x) { return composed("log_expit", x, nn::log_sigmoid); }

Array logit(const Array& p) {
  return composed("logit", p, [](const Array& t) {
    return where(t < 0.25, log(t / (1 - t)), log1p((2 * t - 1) / (1 - t)));
  });
}

Array xlogy(const Operand& x, const Operand& y) {
  return composed("xlogy", x, y,
                  [](const Array& a, const Array& b) { return times_logarithm(a, b, log, 0); });
}

Array xlog1py(const Operand& x, const Operand& y) {
  return composed("xlog1py", x, y,
                  [](const Array& a, const Array& b) { return times_logarithm(a, b, log1p, 1); });
}

Array entr(const Array& x) {
  return composed("entr", x,
                  [](const Array& t) { return where(t < 0, -ops::infinity, xlogy(-t, t)); });
}

}  // namespace sinter
