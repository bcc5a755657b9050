// Random arrays. A draw is a lazy array like any other: its elements are computed from their
// positions, inside whichever kernel uses them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <sinter/array.hpp>

namespace sinter::graph {
class Counter;
}  // namespace sinter::graph

#pragma GCC visibility push(default)
namespace sinter::random {

/// Options of `Generator::choice`.
struct ChoiceOptions {
  bool replace = true;  ///< One item may be chosen more than once.
  /// The odds of each item, which need not sum to 1. The call evaluates and waits for them.
  std::optional<Array> p = {};
  std::int64_t axis = 0;  ///< The axis along which an array's items lie.
};

/// A source of independent draws, built on Philox4x32-10. It is a small value: a copy repeats the
/// draws of its original, and threads each need their own. It is no use for secrets.
class Generator {
 public:
  /// Equal arguments give equal draws. Each call that succeeds uses up one `stream`.
  explicit Generator(std::uint64_t seed, std::uint64_t stream = 0);
  Generator(const Generator& other);
  Generator& operator=(const Generator& other);
  ~Generator();

  /// With `stream()`, the whole state: `Generator(seed(), stream())` goes on from here.
  std::uint64_t seed() const;
  /// The number of the next draw.
  std::uint64_t stream() const;

  /// Raw bits, as uint32 or uint64.
  Array bits(const Shape& shape, DType dtype = uint32);

  /// Uniform in [0, 1), with as many random bits as `dtype` holds. So is each part of a complex
  /// number.
  Array uniform(const Shape& shape, DType dtype = float64);
  /// Uniform in [`low`, `high`).
  Array uniform(double low, double high, const Shape& shape, DType dtype = float64);

  /// Normal with mean 0 and variance 1, which the parts of a complex number share equally. It
  /// inverts the distribution function, and reaches ±9.2 in float64 and ±6.3 in narrower dtypes.
  Array normal(const Shape& shape, DType dtype = float64);
  /// `mean + stddev * normal(shape, dtype)`, rounded once for the half types.
  Array normal(double mean, double stddev, const Shape& shape, DType dtype = float64);

  /// Integers from `low` up to but not including `high`. No value is likelier than another by
  /// more than one part in 2^32.
  Array integers(Scalar low, Scalar high, const Shape& shape, DType dtype = int64);

  // From here to `dirichlet`, each parameter is a number, or an array that broadcasts to `shape`. A
  // number that is out of range throws at the call, and an array when the draw is read.

  /// True with probability `p`, to 53 bits.
  Array bernoulli(const Operand& p, const Shape& shape);
  /// The successes in `n` trials of probability `p`, as int64. It has the methods of `poisson`.
  Array binomial(const Operand& n, const Operand& p, const Shape& shape);
  /// The trials of probability `p` up to and including the first success, as int64.
  Array geometric(const Operand& p, const Shape& shape);
  /// Poisson counts with mean `lam`, as int64. They are drawn by inversion below a mean of 10, and
  /// by Hörmann's transformed rejection above.
  Array poisson(const Operand& lam, const Shape& shape);

  // The next four, and `geometric`, invert the distribution function. Each tail reaches a
  // probability of 2^-33 in float32 and the half types, and 2^-65 otherwise.

  /// Exponential with mean `scale`.
  Array exponential(const Operand& scale, const Shape& shape, DType dtype = float64);
  /// Gumbel's distribution of maxima, with mode `loc`.
  Array gumbel(const Operand& loc, const Operand& scale, const Shape& shape, DType dtype = float64);
  /// Exponential on both sides of `loc`.
  Array laplace(const Operand& loc, const Operand& scale, const Shape& shape,
                DType dtype = float64);
  /// Logistic with mean `loc`.
  Array logistic(const Operand& loc, const Operand& scale, const Shape& shape,
                 DType dtype = float64);
  /// The exponential of a normal draw with this `mean` and the standard deviation `sigma`.
  Array lognormal(const Operand& mean, const Operand& sigma, const Shape& shape,
                  DType dtype = float64);

  // The next five use Marsaglia and Tsang's rejection method, in logarithms so that tiny variates
  // do not underflow.

  /// Gamma with the shape parameter `a`, and so with mean `a * scale`.
  Array gamma(const Operand& a, const Operand& scale, const Shape& shape, DType dtype = float64);
  /// Chi-square with `df` degrees of freedom.
  Array chisquare(const Operand& df, const Shape& shape, DType dtype = float64);
  /// Student's t with `df` degrees of freedom.
  Array standard_t(const Operand& df, const Shape& shape, DType dtype = float64);
  /// Beta with mean `a / (a + b)`.
  Array beta(const Operand& a, const Operand& b, const Shape& shape, DType dtype = float64);
  /// Shares that sum to 1, along an axis after `shape` that is as long as the last of `alpha`.
  Array dirichlet(const Array& alpha, const Shape& shape, DType dtype = float64);

  /// Normal vectors, along an axis after `shape`. The leading axes of `mean` and `cov` broadcast to
  /// `shape`. If `cov` is not symmetric and positive semi-definite, reading the draw throws. An
  /// element may be off by `sqrt(eps)` times the product of its two standard deviations, plus
  /// `16 * eps` times the number of rows times the largest element.
  Array multivariate_normal(const Array& mean, const Array& cov, const Shape& shape,
                            DType dtype = float64);

  /// The integers below `n` in random order, from a sort by random keys.
  Array permutation(std::int64_t n);
  /// `a` with its slices along `axis` in random order.
  Array permutation(const Array& a, std::int64_t axis = 0);

  /// Integers below `n`, chosen at random. Without replacement it sorts by random keys. But for an
  /// unweighted choice of under a sixteenth of over 2^22 items, it draws `integers` until it has
  /// enough distinct ones, and waits.
  Array choice(std::int64_t n, const Shape& shape, const ChoiceOptions& options = {});
  /// Items of `a` chosen at random, with `shape` in place of the axis that they lie along.
  Array choice(const Array& a, const Shape& shape, const ChoiceOptions& options = {});

 private:
  // Moves on only once a draw is built, so that a call that throws changes nothing.
  Array advanced_past(Array draw);

  std::shared_ptr<graph::Counter> counter_;  // Shared only with the bodies that draw from it.
};

}  // namespace sinter::random
#pragma GCC visibility pop
