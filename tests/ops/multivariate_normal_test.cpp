#include "tests/graph/expect_error.hpp"
#include "tests/support/goodness_of_fit.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using random::Generator;

SINTER_DEVICE_SUITE(MultivariateNormal);

constexpr int count = 30000;

// A distribution is normal if each of its projections is.
::testing::AssertionResult is_normal(const Array& projection, double mean, double variance) {
  return follows(projection,
                 [=](double x) { return normal_below((x - mean) / std::sqrt(variance)); });
}

TEST_P(MultivariateNormal, HasItsMeanAndCovariance) {
  Generator rng(1);
  const Array cov = array({{4, 1, -1}, {1, 2, 0}, {-1, 0, 1}});
  for (const DType dtype : {float32, float64}) {
    const Array x = rng.multivariate_normal(array({1, 2, 30}), cov, {count}, dtype);
    ASSERT_EQ(x.shape(), Shape(count, 3));
    ASSERT_EQ(x.dtype(), dtype);
    eval(x);
    EXPECT_TRUE(is_normal(x(_, 0), 1, 4));
    EXPECT_TRUE(is_normal(x(_, 0) - x(_, 1), -1, 4));
    EXPECT_TRUE(is_normal(x(_, 0) + x(_, 2), 31, 3));
    EXPECT_TRUE(is_normal(x(_, 1) + x(_, 2), 32, 3));
  }
  EXPECT_EQ(rng.stream(), 2);
}

TEST_P(MultivariateNormal, TakesASingularCovariance) {
  const Array cov = array({{1, 3, 0}, {3, 9, 0}, {0, 0, 0}});
  const Array x = Generator(2).multivariate_normal(array({0, 0, 7}), cov, {count});
  eval(x);
  EXPECT_TRUE(is_normal(x(_, 1), 0, 9));
  EXPECT_TRUE(matches(3 * x(_, 0) - x(_, 1), Values(count), 1e-13));
  EXPECT_TRUE(matches(x(_, 2), Values(count, 7)));
}

TEST_P(MultivariateNormal, TakesBatchesAndVariancesOfAnySize) {
  const Array covs = array({1e200, 0.5, 0.5, 1e-200, 1.0, -0.5, -0.5, 1.0});
  const Array x =
      Generator(3).multivariate_normal(zeros({2}), reshape(covs, {2, 2, 2}), {count, 2});
  eval(x);
  EXPECT_TRUE(is_normal(1e-100 * x(_, 0, 0) + 1e100 * x(_, 0, 1), 0, 3));
  EXPECT_TRUE(is_normal(x(_, 1, 0) + x(_, 1, 1), 0, 1));
  EXPECT_EQ(Generator(3).multivariate_normal(zeros({2}), eye(2), {}).shape(), Shape(2));
  EXPECT_EQ(Generator(3).multivariate_normal(zeros({0}), eye(0), {4}).shape(), Shape(4, 0));
}

TEST_P(MultivariateNormal, IsFreshAtEachStep) {
  Generator recorded(4), plain(4);
  const Array cov = array({{2, 1}, {1, 2}});
  const auto walk = [&](Generator& rng) {
    return [&](const Arrays& s, const Array& /*step*/) -> Arrays {
      return {rng.multivariate_normal(s[0], cov, {5})};
    };
  };
  const Arrays first{zeros({5, 2})};
  EXPECT_TRUE(matches(iterate(3, first, walk(recorded))[0],
                      step_by_step(3, first, walk(plain))[0].to_vector<double>(), 1e-13));
}

TEST_P(MultivariateNormal, ABadCovarianceThrowsWhenRead) {
  Generator g(5);
  for (const Array& cov : {array({{1.0, 2.0}, {2.0, 1.0}}), array({{1.0, 0.5}, {0.0, 1.0}}),
                           array({{-1e-30, 0.0}, {0.0, 0.0}}), array({{0.0, 1.0}, {1.0, 0.0}}),
                           array({{1.0, 0.0}, {0.0, HUGE_VAL}}), full({2, 2}, NAN + 0.0)}) {
    const Array x = g.multivariate_normal(zeros({2}), cov, {3});
    EXPECT_ERROR(x(_, 0).to_vector<double>(), ValueError, "multivariate_normal", "semi-definite");
  }
}

TEST_P(MultivariateNormal, ALargeVarianceHidesNoFaultAndMakesNone) {
  random::Generator generator(1);
  const auto draw = [&](const Array& cov) {
    return generator.multivariate_normal(zeros({cov.shape(0)}), cov, {4}).to_bytes();
  };
  EXPECT_THROW(draw(array({{1e10, 0.0, 0.0}, {0.0, 1.0, 5.0}, {0.0, 5.0, 1.0}})), ValueError);
  EXPECT_THROW(draw(array({{1e10, 0.0}, {0.0, -1.0}})), ValueError);
  EXPECT_NO_THROW(draw(array({{1.0, 1e-15}, {1e-15, 1e-32}})));
}

TEST(MultivariateNormalErrors, AreThrownAtTheCallAndUseNoStream) {
  Generator g(1);
  const char* name = "multivariate_normal";
  EXPECT_ERROR(g.multivariate_normal(ones({2}), eye(3), {1}), ShapeError, name, "(2,)", "(3, 3)");
  EXPECT_ERROR(g.multivariate_normal(ones({}), eye(1), {1}), ShapeError, name, "(..., k)");
  EXPECT_ERROR(g.multivariate_normal(ones({2}), ones({4, 2, 2}), {3}), ShapeError, name, "batch");
  EXPECT_ERROR(g.multivariate_normal(ones({4, 2}), eye(2), {3}), ShapeError, name, "broadcast");
  EXPECT_ERROR(g.multivariate_normal(ones({2}), eye(2), {1}, int32), DTypeError, name, "int32");
  EXPECT_ERROR(g.multivariate_normal(ones({1}), ones({1, 1}, complex64), {1}), DTypeError, name,
               "complex64");
  EXPECT_EQ(g.stream(), 0);
}

}  // namespace
}  // namespace sinter::testing
