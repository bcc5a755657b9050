// How the special functions fit in. Their values are in tests/reference/special_cases.py.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

#if SINTER_HAS_CUDA
#include "backend/cuda/jit/nvrtc.hpp"
#endif

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;
using ::testing::Not;

SINTER_DEVICE_SUITE(Special);

std::string source_of(const Array& a) {
  return plan({a}, {}, Target::cuda(90)).steps().at(0).source;
}

TEST_P(Special, FuseAndKeepTheirBits) {
  const Array x = abs(sample({40, 33}).array) + 0.25;
  eval(x);
  const auto formula = [&] { return betainc(x(0), 2, ndtr(x)) * jn(3, x) + gammaln(x) - k0(x); };
  EXPECT_EQ(step_count({sum(formula())}), 1);
  const Array unfused = formula();
  eval({unfused}, {.fuse = false});
  EXPECT_TRUE(same_bits({formula()}, {unfused}));
}

TEST_P(Special, RunInRecordedLoops) {
  const auto step = [](const Arrays& s, const Array& /*step*/) -> Arrays {
    return {betainc(2, 1 + roll(s[0], 1), i0e(s[0]))};
  };
  const Arrays first{abs(sample({300}).array)};
  EXPECT_TRUE(same_bits(iterate(6, first, step), step_by_step(6, first, step)));
}

TEST_P(Special, TakeSelectionsAndEmptyArrays) {
  const Array x = array({0.25, -1.0, 0.5});
  EXPECT_TRUE(matches(betainc(2, 1, x(x > 0)), {0.0625, 0.25}, 1e-14));
  EXPECT_TRUE(matches(jn(2, x(x > 0)), {::jn(2, 0.25), ::jn(2, 0.5)}, 1e-14));
  EXPECT_EQ(step_count({sum(betainc(2, 1, x(x > 0)))}), 1);
  EXPECT_EQ(betainc(x, 1, zeros({0, 1})).shape(), Shape(0, 3));
  EXPECT_EQ(yn(arange(3), zeros({0, 1})).shape(), Shape(0, 3));
}

TEST_P(Special, AnOrderPastTheLimitIsRaisedWhenRead) {
  const Array orders = array({std::int64_t{2}, std::int64_t{1} << 40});
  EXPECT_ERROR(jn(orders, 1e6).to_vector<double>(), ValueError, "jn", "order", "100000");
}

TEST(SpecialKernels, HaveOnlyThePreludesThatTheyNeed) {
  const Array x = input({100});
  EXPECT_THAT(source_of(exp(x)), Not(HasSubstr("polynomial")));
  EXPECT_THAT(source_of(i0(x)), Not(HasSubstr("stirling")));
  EXPECT_THAT(source_of(gammaln(x)), Not(HasSubstr("continued_fraction")));
}

#if SINTER_HAS_CUDA
TEST(SpecialKernels, CompileWithOneOpEach) {
  const Array x = input({100});
  random::Generator rng(1);
  for (const Array& result : {gamma(x),
                              gammaln(x),
                              digamma(x),
                              polygamma(1, x),
                              gammainc(1, x),
                              gammaincc(1, x),
                              betaln(1, x),
                              betainc(1, 1, x),
                              j0(x),
                              y0(x),
                              i0e(x),
                              i1e(x),
                              k0e(x),
                              k1e(x),
                              erfinv(x),
                              erfcx(x),
                              ndtri(x),
                              rng.gamma(1, 1, {9}),
                              rng.poisson(1, {9}),
                              rng.binomial(1, 1, {9})}) {
    EXPECT_FALSE(cuda::compile({source_of(result), 90}).empty());
  }
}
#endif

}  // namespace
}  // namespace sinter::testing
