// Each distribution against its distribution function, from a closed form or a plain sum.
#include <numbers>

#include "tests/graph/expect_error.hpp"
#include "tests/support/goodness_of_fit.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using random::Generator;
using std::int64_t;

SINTER_DEVICE_SUITE(Distributions);

constexpr int count = 30000;

double gamma_below(double a, double x) {
  double sum = 1, term = 1;
  for (double n = 1; term > 1e-12 * sum; ++n) sum += term *= x / (a + n);
  return std::exp(a * std::log(x) - x - std::lgamma(a + 1)) * sum;
}

// For a whole `b`.
double beta_below(double a, int b, double x) {
  double sum = 1, term = 1;
  for (int k = 1; k < b; ++k) sum += term *= (a + k - 1) / k * (1 - x);
  return std::pow(x, a) * sum;
}

DistributionFunction poisson_at_most(double mean) {
  return [=](double most) {
    double sum = 0;
    for (double k = 0; k <= most; ++k)
      sum += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
    return sum;
  };
}

DistributionFunction binomial_at_most(double n, double p) {
  return [=](double most) {
    double sum = 0, log_chance = n * std::log1p(-p);
    for (double k = 0; k <= most; ++k) {
      sum += std::exp(log_chance);
      log_chance += std::log((n - k) / (k + 1) * p / (1 - p));
    }
    return sum;
  };
}

// What every distribution here tends to, as its parameters grow.
DistributionFunction bell(double mean, double variance) {
  return [=](double x) { return normal_below((x - mean) / std::sqrt(variance)); };
}

TEST_P(Distributions, WithClosedForms) {
  Generator rng(1);
  for (const DType dtype : {float32, float64}) {
    EXPECT_TRUE(
        follows(rng.exponential(3, {count}, dtype), [](double x) { return -std::expm1(-x / 3); }));
    EXPECT_TRUE(follows(rng.gumbel(5, 2, {count}, dtype),
                        [](double x) { return std::exp(-std::exp((5 - x) / 2)); }));
    EXPECT_TRUE(follows(rng.laplace(5, 2, {count}, dtype), [](double x) {
      return x < 5 ? std::exp((x - 5) / 2) / 2 : 1 - std::exp((5 - x) / 2) / 2;
    }));
    EXPECT_TRUE(follows(rng.logistic(5, 2, {count}, dtype),
                        [](double x) { return 1 / (1 + std::exp((5 - x) / 2)); }));
    EXPECT_TRUE(follows(rng.lognormal(5, 2, {count}, dtype),
                        [](double x) { return normal_below((std::log(x) - 5) / 2); }));
  }
  for (const double p : {1e-15, 0.3, 1.0}) {
    EXPECT_TRUE(follows(rng.geometric(p, {count}),
                        [=](double k) { return -std::expm1(k * std::log1p(-p)); }));
  }
}

TEST_P(Distributions, Gamma) {
  Generator rng(2);
  for (const double a : {0.02, 0.5, 1.0, 2.5, 300.0}) {
    EXPECT_TRUE(follows(rng.gamma(a, 3, {count}), [=](double x) { return gamma_below(a, x / 3); }))
        << a;
  }
  EXPECT_TRUE(follows(rng.gamma(1e26, 1, {count}), bell(1e26, 1e26)));
  EXPECT_TRUE(matches(rng.gamma(0, 1, {count}), Values(count)));
  EXPECT_TRUE(follows(rng.chisquare(5, {count}, float32),
                      [](double x) { return gamma_below(2.5, x / 2); }));
}

TEST_P(Distributions, StudentsT) {
  Generator rng(3);
  EXPECT_TRUE(follows(rng.standard_t(1, {count}),
                      [](double x) { return 0.5 + std::atan(x) / std::numbers::pi; }));
  EXPECT_TRUE(follows(rng.standard_t(4, {count}), [](double x) {
    return 0.5 + x * (x * x + 6) / (2 * std::pow(x * x + 4, 1.5));
  }));
  EXPECT_TRUE(follows(rng.standard_t(1e300, {count}), normal_below));
}

TEST_P(Distributions, Beta) {
  Generator rng(4);
  for (const auto& [a, b] : {std::pair(0.02, 1), {0.5, 3}, {2.5, 7}, {400, 90}}) {
    EXPECT_TRUE(follows(rng.beta(a, b, {count}), [a = a, b = b](double x) {
      return beta_below(a, b, x);
    })) << a;
  }
  EXPECT_TRUE(follows(rng.beta(1e20, 3e20, {count}), bell(0.25, 0.1875 / 4e20)));
  // Both gamma variates underflow.
  EXPECT_TRUE(
      follows(rng.beta(1e-200, 3e-200, {count}), [](double x) { return x < 1 ? 0.75 : 1; }));
}

TEST_P(Distributions, Dirichlet) {
  Generator rng(5);
  const Array shares = rng.dirichlet(array({{1.0, 2.0, 4.0}, {1e-99, 1e-99, 2e-99}}), {count, 2});
  ASSERT_EQ(shares.shape(), Shape(count, 2, 3));
  eval(shares);
  EXPECT_TRUE(matches(sum(shares, -1), Values(2 * count, 1), 1e-15));
  EXPECT_TRUE(follows(shares(_, 0, 0), [](double x) { return beta_below(1, 6, x); }));
  EXPECT_TRUE(follows(shares(_, 0, 2), [](double x) { return beta_below(4, 3, x); }));
  EXPECT_TRUE(follows(shares(_, 1, 1), [](double x) { return x < 1 ? 0.75 : 1; }));
}

TEST_P(Distributions, Poisson) {
  Generator rng(6);
  for (const double mean : {1e-300, 0.05, 9.99, 10.0, 37.5, 2000.3})
    EXPECT_TRUE(follows(rng.poisson(mean, {count}), poisson_at_most(mean))) << mean;
  const Array huge = rng.poisson(4e15, {count});
  EXPECT_TRUE(follows(huge, bell(4e15, 4e15)));
  EXPECT_TRUE(follows(huge % 8, [](double k) { return (k + 1) / 8; }));
  EXPECT_TRUE(matches(rng.poisson(0, {count}), Values(count)));
}

TEST_P(Distributions, Binomial) {
  Generator rng(7);
  constexpr int64_t huge = int64_t{1} << 52;
  for (const auto& [n, p] : {std::pair<int64_t, double>(1, 0.3),
                             {19, 0.5},
                             {20, 0.5},
                             {50, 0.9},
                             {1000, 0.7},
                             {huge, 1e-15},
                             {huge, 1e-14}}) {
    EXPECT_TRUE(follows(rng.binomial(n, p, {count}), binomial_at_most(static_cast<double>(n), p)))
        << n << ' ' << p;
  }
  EXPECT_TRUE(follows(rng.binomial(huge, 0.25, {count}), bell(0x1p50, 0.75 * 0x1p50)));
  EXPECT_TRUE(matches(rng.binomial(array({{0}, {70}}), array({0, 1}), {2, 2}), {0, 0, 0, 70}));
}

TEST_P(Distributions, ParametersBroadcast) {
  Generator rng(8);
  const Array counts = rng.poisson(array({2.0F, 50.0F}), {count, 2});
  eval(counts);
  EXPECT_TRUE(follows(counts(_, 0), poisson_at_most(2)));
  EXPECT_TRUE(follows(counts(_, 1), poisson_at_most(50)));
  // A Poisson count whose mean is exponential is geometric.
  EXPECT_TRUE(follows(rng.poisson(rng.gamma(1, 9, {count}), {count}),
                      [](double k) { return 1 - std::pow(0.9, k + 1); }));
  EXPECT_EQ(rng.beta(ones({3}), 1, {0, 3}, float16).dtype(), float16);
  EXPECT_EQ(rng.binomial(5, 0.5, {}).dtype(), int64);
}

Array mixture(Generator& rng) {
  return rng.beta(0.5, 2, {90}) + rng.poisson(30, {90}) + rng.binomial(99, 0.4, {90});
}

TEST_P(Distributions, FuseAndDependOnPositionAlone) {
  Generator rng(9);
  const auto drawn = [copy = rng]() {
    Generator again = copy;
    return mixture(again);
  };
  const Array unfused = mixture(rng);
  EXPECT_EQ(rng.stream(), 3);
  EXPECT_EQ(step_count({sum(drawn())}), 1);
  eval({unfused}, {.fuse = false});
  EXPECT_TRUE(same_bits({drawn()(Slice{77, 2, -3}) + 0}, {unfused(Slice{77, 2, -3})}));
}

TEST_P(Distributions, AreFreshAtEachStep) {
  Generator recorded(10), compiled(10), plain(10);
  const auto walk = [](Generator& rng) {
    return [&rng](const Arrays& s, const Array& /*step*/) -> Arrays {
      return {rng.gamma(s[0], 0.5, {90}) + rng.poisson(s[0], {90}) + 0.1};
    };
  };
  const Arrays first{ones({90})}, expected = step_by_step(5, first, walk(plain));
  EXPECT_TRUE(same_bits(iterate(5, first, walk(recorded)), expected));
  const Compiled step = compile([&](const Arrays& s) { return walk(compiled)(s, s[0]); });
  EXPECT_TRUE(same_bits(step(step(step(step(step(first))))), expected));
}

TEST_P(Distributions, BadArraysThrowWhenRead) {
  Generator g(1);
  const auto read = [](const Array& draws) { return draws.to_vector<double>(); };
  for (const double bad : {-1.0, HUGE_VAL, NAN + 0.0}) {
    const Array values = array({0.5, bad});
    EXPECT_ERROR(read(g.gamma(values, 1, {2})), ValueError, "gamma", "a is");
    EXPECT_ERROR(read(g.poisson(values, {2})), ValueError, "poisson", "lam is");
    EXPECT_ERROR(read(g.binomial(99, values, {2})), ValueError, "binomial", "p is");
    EXPECT_ERROR(read(g.dirichlet(values, {3})), ValueError, "dirichlet", "alpha is");
  }
}

TEST(DistributionErrors, AreThrownAtTheCallAndUseNoStream) {
  Generator g(1);
  EXPECT_ERROR(g.gamma(-1, 1, {1}), ValueError, "gamma", "a is", "-1");
  EXPECT_ERROR(g.gamma(1, NAN, {1}), ValueError, "gamma", "scale is", "nan");
  EXPECT_ERROR(g.gamma(1, 1, {1}, int32), DTypeError, "gamma", "int32");
  EXPECT_ERROR(g.gamma(1, 1, {-1}), ShapeError, "gamma", "negative");
  EXPECT_ERROR(g.gamma(ones({2}), 1, {3}), ShapeError, "gamma", "(2,)", "(3,)");
  EXPECT_ERROR(g.gamma(ones({2}, complex64), 1, {2}), DTypeError, "gamma", "complex64");
  EXPECT_ERROR(g.beta(1, 0, {1}), ValueError, "beta", "b is");
  EXPECT_ERROR(g.chisquare(0, {1}), ValueError, "chisquare", "df is");
  EXPECT_ERROR(g.standard_t(INFINITY, {1}), ValueError, "standard_t", "df is");
  EXPECT_ERROR(g.exponential(-1, {1}), ValueError, "exponential", "scale is");
  EXPECT_ERROR(g.laplace(NAN, 1, {1}), ValueError, "laplace", "loc is");
  EXPECT_ERROR(g.lognormal(0, -1, {1}), ValueError, "lognormal", "sigma is");
  EXPECT_ERROR(g.poisson(1e16, {1}), ValueError, "poisson", "2^52");
  EXPECT_ERROR(g.binomial(-1, 0.5, {1}), ValueError, "binomial", "n is");
  EXPECT_ERROR(g.binomial(2.5, 0.5, {1}), DTypeError, "binomial", "integer");
  EXPECT_ERROR(g.geometric(0, {1}), ValueError, "geometric", "p is");
  EXPECT_ERROR(g.dirichlet(ones({}), {1}), ShapeError, "dirichlet", "last axis");
  EXPECT_EQ(g.stream(), 0);
}

}  // namespace
}  // namespace sinter::testing
