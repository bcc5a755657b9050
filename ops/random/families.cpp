// The distributions whose parameters are numbers or arrays.
#include <numbers>

#include <sinter/random.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"
#include "ops/random/next_stream.hpp"
#include "ops/random/parameters.hpp"

namespace sinter::random {
namespace {

using graph::ApiScope;
using graph::Op;
using ops::least_positive;
using ops::ParameterRule;
using ops::RandomStream;

// Counts are drawn in float64, which holds every integer up to twice this.
constexpr double most_to_count = 0x1p52;

constexpr ParameterRule any_scale{"scale is negative or not finite", 0};
constexpr ParameterRule any_df{"df is not positive and finite", least_positive};
constexpr ParameterRule any_chance{"p is not from 0 to 1", 0, 1};

// One call's draw, while it is being built.
class Draw {
 public:
  Draw(const std::shared_ptr<graph::Counter>& counter, const Shape& shape,
       std::initializer_list<const Operand*> parameters, DType dtype = float64)
      : stream(ops::next_of(counter, ops::device_of(parameters))), shape_(shape), dtype_(dtype) {
    graph::check_shape(shape);
    ops::require_real_draw(dtype);
  }

  Array checked(const Operand& parameter, const ParameterRule& rule) const {
    return ops::checked_parameter(parameter, rule, shape_, stream.device);
  }

  Array uniform() const { return ops::unit_uniform(stream, shape_, float64); }

  // `loc + scale * standard`, in the dtype of `standard`.
  Array moved(const Array& standard, const Operand& loc, const Operand& scale) const {
    const Array shift = checked(loc, {"loc is not finite"}).astype(standard.dtype());
    return shift + checked(scale, any_scale).astype(standard.dtype()) * standard;
  }

  // A gamma variate is `maximum(a, 1)` times the exponential of this.
  Array log_gamma(const RandomStream& own, const Array& a) const {
    return ops::map(ApiScope::name(), Op::draw_gamma, ops::unit_uniform(own, shape_, float64), a);
  }

  Array gamma(const Array& a, const Operand& scale) const {
    return (maximum(a, 1) * exp(log_gamma(stream, a)) * scale).astype(dtype_);
  }

  const RandomStream stream;

 private:
  Shape shape_;
  DType dtype_;
};

}  // namespace

Array Generator::bernoulli(const Operand& p, const Shape& shape) {
  const ApiScope scope("bernoulli");
  const Draw draw(counter_, shape, {&p});
  return advanced_past(draw.uniform() < draw.checked(p, any_chance));
}

Array Generator::binomial(const Operand& n, const Operand& p, const Shape& shape) {
  const ApiScope scope("binomial");
  const DType counted = n.array() ? n.array()->dtype() : graph::default_dtype(*n.scalar());
  if (graph::is_inexact(counted)) graph::fail<DTypeError>("n must be an integer, not {}", counted);
  const Draw draw(counter_, shape, {&n, &p});
  const Array trials = draw.checked(n, {"n is not from 0 to 2^52", 0, most_to_count});
  const Array chance = draw.checked(p, any_chance);
  return advanced_past(
      ops::map("binomial", Op::draw_binomial, draw.uniform(), trials, chance).astype(int64));
}

Array Generator::poisson(const Operand& lam, const Shape& shape) {
  const ApiScope scope("poisson");
  const Draw draw(counter_, shape, {&lam});
  const Array mean = draw.checked(lam, {"lam is not from 0 to 2^52", 0, most_to_count});
  return advanced_past(ops::map("poisson", Op::draw_poisson, draw.uniform(), mean).astype(int64));
}

Array Generator::geometric(const Operand& p, const Shape& shape) {
  const ApiScope scope("geometric");
  const Draw draw(counter_, shape, {&p});
  const Array chance = draw.checked(p, {"p is not above 0 and at most 1", least_positive, 1});
  const Array wait = ops::standard_exponential(draw.stream, shape, float64) / -log1p(-chance);
  return advanced_past((floor(wait) + 1).astype(int64));
}

Array Generator::exponential(const Operand& scale, const Shape& shape, DType dtype) {
  const ApiScope scope("exponential");
  const Draw draw(counter_, shape, {&scale}, dtype);
  const Array wait = ops::standard_exponential(draw.stream, shape, dtype);
  return advanced_past((draw.checked(scale, any_scale).astype(wait.dtype()) * wait).astype(dtype));
}

Array Generator::gumbel(const Operand& loc, const Operand& scale, const Shape& shape, DType dtype) {
  const ApiScope scope("gumbel");
  const Draw draw(counter_, shape, {&loc, &scale}, dtype);
  const Array standard = -log(ops::standard_exponential(draw.stream, shape, dtype));
  return advanced_past(draw.moved(standard, loc, scale).astype(dtype));
}

Array Generator::laplace(const Operand& loc, const Operand& scale, const Shape& shape,
                         DType dtype) {
  const ApiScope scope("laplace");
  const Draw draw(counter_, shape, {&loc, &scale}, dtype);
  const ops::NearerTail tail = ops::nearer_tail(draw.stream, shape, dtype);
  return advanced_past(draw.moved(tail.mirrored(log(2 * tail.share)), loc, scale).astype(dtype));
}

Array Generator::logistic(const Operand& loc, const Operand& scale, const Shape& shape,
                          DType dtype) {
  const ApiScope scope("logistic");
  const Draw draw(counter_, shape, {&loc, &scale}, dtype);
  const ops::NearerTail tail = ops::nearer_tail(draw.stream, shape, dtype);
  const Array standard = tail.mirrored(log(tail.share / (1 - tail.share)));
  return advanced_past(draw.moved(standard, loc, scale).astype(dtype));
}

Array Generator::lognormal(const Operand& mean, const Operand& sigma, const Shape& shape,
                           DType dtype) {
  const ApiScope scope("lognormal");
  const Draw draw(counter_, shape, {&mean, &sigma}, dtype);
  const Array normal = ops::standard_normal(draw.stream, shape, dtype);
  const Array centre = draw.checked(mean, {"mean is not finite"}).astype(normal.dtype());
  const Array spread = draw.checked(sigma, {"sigma is negative or not finite", 0});
  return advanced_past(exp(centre + spread.astype(normal.dtype()) * normal).astype(dtype));
}

Array Generator::gamma(const Operand& a, const Operand& scale, const Shape& shape, DType dtype) {
  const ApiScope scope("gamma");
  const Draw draw(counter_, shape, {&a, &scale}, dtype);
  const Array power = draw.checked(a, {"a is negative or not finite", 0});
  return advanced_past(draw.gamma(power, draw.checked(scale, any_scale)));
}

Array Generator::chisquare(const Operand& df, const Shape& shape, DType dtype) {
  const ApiScope scope("chisquare");
  const Draw draw(counter_, shape, {&df}, dtype);
  return advanced_past(draw.gamma(0.5 * draw.checked(df, any_df), 2));
}

Array Generator::standard_t(const Operand& df, const Shape& shape, DType dtype) {
  const ApiScope scope("standard_t");
  const Draw draw(counter_, shape, {&df}, dtype);
  const Array freedom = draw.checked(df, any_df);
  const Array log_variance = log(minimum(freedom, 2)) - std::numbers::ln2 -
                             draw.log_gamma(draw.stream.twin(), 0.5 * freedom);
  const Array normal = ops::standard_normal(draw.stream, shape, float64);
  return advanced_past((normal * exp(0.5 * log_variance)).astype(dtype));
}

Array Generator::beta(const Operand& a, const Operand& b, const Shape& shape, DType dtype) {
  const ApiScope scope("beta");
  const Draw draw(counter_, shape, {&a, &b}, dtype);
  const Array first = draw.checked(a, {"a is not positive and finite", least_positive});
  const Array second = draw.checked(b, {"b is not positive and finite", least_positive});
  const Array lead =
      draw.log_gamma(draw.stream.twin(), second) - draw.log_gamma(draw.stream, first);
  const Array odds_against = maximum(second, 1) / maximum(first, 1) * exp(lead);
  return advanced_past((1 / (1 + odds_against)).astype(dtype));
}

Array Generator::dirichlet(const Array& alpha, const Shape& shape, DType dtype) {
  const ApiScope scope("dirichlet");
  if (alpha.ndim() == 0 || alpha.shape(-1) == 0)
    graph::fail<ShapeError>("alpha has shape {}, but needs a last axis that is not empty",
                            alpha.shape());
  const Operand given = alpha;
  const Draw draw(counter_, ops::with_last_axis(shape, alpha.shape(-1)), {&given}, dtype);
  const Array weights = draw.checked(given, {"alpha is not positive and finite", least_positive});
  const Array logs = draw.log_gamma(draw.stream, weights);
  // In units that keep the largest from underflowing, and the sum from overflowing.
  const Array parts = maximum(weights, 1) * 0x1p-64 * exp(logs - max(logs, -1, {.keepdims = true}));
  return advanced_past((parts / sum(parts, -1, {.keepdims = true})).astype(dtype));
}

}  // namespace sinter::random
