// The derivative of each row of graph/op_table.hpp. The switch has no default, so a new op does not
// compile without one.
#include "transforms/derivatives/op_rules.hpp"

#include <numbers>

#include <sinter/creation.hpp>
#include <sinter/special.hpp>

#include "ops/core/rules.hpp"

namespace sinter::transforms {
namespace {

using namespace graph;
using ops::chain;
using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::sqrt2;

// Far out, the two terms cancel, and the asymptotic series serves.
Array erfcx_slope(const Array& a) {
  const Array x = a.astype(float64), t = 0.5 / square(x);
  const Array series = polyval(std::vector<double>{-10395, 945, -105, 15, -3, 1}, t);
  return where(x > 50, -2 * inv_sqrtpi * t * series, 2 * (x * erfcx(x) - inv_sqrtpi))
      .astype(a.dtype());
}

// The logarithms are large beside their sum, so they are added in float64.
Array gamma_density(const Array& a, const Array& x) {
  const Array shape = a.astype(float64), at = x.astype(float64);
  return exp(xlogy(shape - 1, at) - at - gammaln(shape)).astype(x.dtype());
}

Array beta_density(const Array& a, const Array& b, const Array& x) {
  const Array first = a.astype(float64), second = b.astype(float64), at = x.astype(float64);
  return exp(xlogy(first - 1, at) + xlog1py(second - 1, -at) - betaln(first, second))
      .astype(x.dtype());
}

// One map, in the dtype that its arithmetic is done in.
class MapRule {
 public:
  MapRule(const Operation& operation, const Adjoint& at)
      : op_(std::get<Map>(operation.primitive).op),
        y_(ops::in_compute_dtype(at.results[0])),
        g_(ops::in_compute_dtype(at.cotangent())) {
    for (const Array& operand : at.operands) operands_.push_back(ops::in_compute_dtype(operand));
    if (!operation.number) return;
    number_ = operation.number;
    const Array number = ops::constant(*number_, operands_[0].dtype(), y_.device());
    operands_.insert(operation.side == NumberSide::left ? operands_.begin() : operands_.end(),
                     number);
  }

  // Nothing if the result is flat in that operand.
  std::optional<Array> cotangent(std::size_t place) const {
    if (const auto reason = reason_for_no_rule(op_, place)) refuse_derivative(*reason);
    const bool is_first = place == 0;
    const Array &a = operands_.front(),
                &b = operands_[std::min<std::size_t>(1, operands_.size() - 1)];
    const Array &own = operands_[place], &other = is_first ? b : a, &y = y_, &g = g_;
    switch (op_) {
      case Op::copy:
      case Op::cast:
      case Op::add: return g;
      case Op::select: return place == 1 ? where(a, g, 0) : where(a, 0, g);
      case Op::subtract: return is_first ? g : -g;
      case Op::negate: return -g;
      case Op::multiply:
      case Op::chain: return is_plain_number() ? g * conj(other) : times(other);
      case Op::divide:
        return !is_first ? times(-y / b) : is_plain_number() ? g / conj(b) : times(reciprocal(b));
      case Op::remainder:
      case Op::fmod: return is_first ? g : times(round((y - a) / b));
      case Op::pow: return times(is_first ? chain(b, pow(a, b - 1)) : chain(y, log(a)));
      case Op::maximum:
      case Op::minimum:
        return where(a == b, 0.5 * g,
                     where((op_ == Op::maximum ? own > other : own < other) || isnan(own), g, 0));
      case Op::atan2:
        return times(
            where(isinf(a) || isinf(b), 0, (is_first ? b : -a) / hypot(a, b) / hypot(a, b)));
      case Op::hypot: return times(where(y == 0, 0, own / y));
      case Op::copysign:
        return is_first ? std::optional(where(signbit(a) == signbit(y), g, -g)) : std::nullopt;
      case Op::nextafter: return is_first ? std::optional(g) : std::nullopt;
      case Op::scale_by_2: return is_first ? std::optional(apply(op_, g, b)) : std::nullopt;
      case Op::mantissa: return ldexp(g, -frexp(a).exponent);
      case Op::from_parts: return is_first ? real(g) : imag(g);
      case Op::real: return g;
      case Op::imag: return make_complex(0, g);
      case Op::conj: return conj(g);
      case Op::abs: return chain(g, sign(a));
      case Op::sign:
        if (!is_complex(a.dtype())) return std::nullopt;
        return where(a == 0, 0, chain(make_complex(0, imag(conj(y) * g)), y / abs(a)));
      case Op::square: return times(2 * a);
      case Op::reciprocal: return times(-square(y));
      case Op::sqrt: return times(0.5 / y);
      case Op::rsqrt: return times(-0.5 * y * square(y));
      case Op::rsqrt_cubed: return times(-1.5 * y / a);
      case Op::cbrt: return times(1 / (3 * square(y)));
      case Op::exp: return times(y);
      case Op::exp2: return times(ln2 * y);
      case Op::exp10: return times(ln10 * y);
      case Op::expm1: return times(exp(a));
      case Op::log: return times(reciprocal(a));
      case Op::log2: return times(1 / ln2 / a);
      case Op::log10: return times(1 / ln10 / a);
      case Op::log1p: return times(1 / (1 + a));
      case Op::sin: return times(cos(a));
      case Op::cos: return times(-sin(a));
      case Op::tan: return times(1 + square(y));
      case Op::asin: return times(rsqrt((1 - a) * (1 + a)));
      case Op::acos: return times(-rsqrt((1 - a) * (1 + a)));
      case Op::atan: return times(1 / (1 + square(a)));
      case Op::sinh: return times(cosh(a));
      case Op::cosh: return times(sinh(a));
      case Op::tanh: return times((1 - y) * (1 + y));
      case Op::asinh: return times(is_complex(a.dtype()) ? rsqrt(1 + square(a)) : 1 / hypot(a, 1));
      case Op::acosh: return times(rsqrt(a - 1) * rsqrt(a + 1));
      case Op::atanh: return times(1 / ((1 - a) * (1 + a)));
      case Op::erf: return times(2 * inv_sqrtpi * exp(-square(a)));
      case Op::erfc: return times(-2 * inv_sqrtpi * exp(-square(a)));
      case Op::erfcx: return times(erfcx_slope(a));
      case Op::erfinv: return times(0.5 / inv_sqrtpi * exp(square(y)));
      case Op::ndtri: return times(sqrt2 / inv_sqrtpi * exp(0.5 * square(y)));
      case Op::gamma: return times(y * digamma(a));
      case Op::gammaln: return times(digamma(a));
      case Op::digamma: return times(polygamma(1, a));
      case Op::polygamma: return times(apply(op_, a + 1, b));
      case Op::betaln: return times(digamma(own) - digamma(a + b));
      case Op::gammainc: return times(gamma_density(a, b));
      case Op::gammaincc: return times(-gamma_density(a, b));
      case Op::betainc: return times(beta_density(a, b, own));
      case Op::jn:
      case Op::yn: return times(0.5 * (apply(op_, a - 1, b) - apply(op_, a + 1, b)));
      case Op::i0e: return times(i1e(a) - sign(a) * y);
      case Op::i1e: return times(where(a == 0, 0.5, i0e(a) - y / a - sign(a) * y));
      case Op::k0e: return times(y - k1e(a));
      case Op::k1e: return times(y - k0e(a) - y / a);

      // These are flat wherever they are continuous, or stand for rounding errors.
      case Op::floor_divide:
      case Op::exponent:
      case Op::floor:
      case Op::ceil:
      case Op::trunc:
      case Op::round:
      case Op::product_rest:
      case Op::draw_poisson:
      case Op::draw_binomial:
      // These give only integers or booleans.
      case Op::draw:
      case Op::high_product:
      case Op::equal:
      case Op::not_equal:
      case Op::less:
      case Op::less_equal:
      case Op::sorts_before:
      case Op::bitwise_and:
      case Op::bitwise_or:
      case Op::bitwise_xor:
      case Op::left_shift:
      case Op::right_shift:
      case Op::invert:
      case Op::isnan:
      case Op::isinf:
      case Op::isfinite:
      case Op::lacks_root:
      case Op::signbit:
      // These have been refused.
      case Op::bit_cast:
      case Op::custom:
      case Op::add_pairs:
      case Op::log_near_1:
      case Op::sinc:
      case Op::draw_gamma: break;
    }
    return std::nullopt;
  }

 private:
  static Array apply(Op op, const Array& a, const Array& b) {
    return ops::map(ApiScope::name(), op, a, b);
  }

  Array times(const Array& slope) const { return chain(g_, conj(slope)); }

  // Whether the other operand is a number by which `chain` would be no different.
  bool is_plain_number() const {
    return number_ && category(*number_) != Category::complex &&
           std::isnormal(static_cast<float>(to_double(*number_)));
  }

  Op op_;
  Array y_, g_;
  std::vector<Array> operands_;
  std::optional<Scalar> number_;
};

}  // namespace

std::optional<std::string_view> reason_for_no_rule(Op op, std::size_t operand) {
  switch (op) {
    case Op::bit_cast: return "it reads bits as other numbers";
    case Op::custom: return "the CustomOp was given no derivative";
    case Op::draw_gamma: return "a draw by rejection is not a smooth function of its parameters";
    case Op::add_pairs:
    case Op::log_near_1:
    case Op::sinc: return "it is only ever part of a function that has its own rule";
    case Op::gammainc:
    case Op::gammaincc:
    case Op::betainc:
      if (operand + 1 < static_cast<std::size_t>(info(op).arity))
        return "only its last operand has a derivative in closed form";
      [[fallthrough]];
    default: return std::nullopt;
  }
}

Cotangents map_cotangents(const Operation& operation, const Adjoint& at) {
  const MapRule rule(operation, at);
  const std::size_t skipped = operation.side == NumberSide::left ? 1 : 0;
  Cotangents cotangents(at.operands.size());
  for (std::size_t i = 0; i < at.operands.size(); ++i) {
    if (at.wanted[i]) cotangents[i] = rule.cotangent(skipped + i);
  }
  return cotangents;
}

}  // namespace sinter::transforms
