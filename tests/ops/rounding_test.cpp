// Numbers, steps, ranks and places are rounded once, and no sooner than they must be.
#include <cmath>
#include <limits>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Rounding);

using Limits = std::numeric_limits<std::int64_t>;
using Wholes = std::vector<std::int64_t>;

TEST_P(Rounding, HalfArithmeticTakesANumberAsFloat32) {
  const Array thousand = array({1000}, float16), one = array({1}, bfloat16);
  constexpr double hundredth = 0x1.47cp-7;
  EXPECT_EQ((thousand / 100000).dtype(), float16);
  EXPECT_TRUE(matches(thousand / 100000, {hundredth}));
  EXPECT_TRUE(matches(100000 / thousand, {100}));
  EXPECT_TRUE(matches(thousand * 0x1p-30, {16 * 0x1p-24}));
  EXPECT_TRUE(matches(thousand - 66000, {-64992}));
  EXPECT_TRUE(matches(one * 256 - 257, {-1}));
  EXPECT_TRUE(matches(pow(-one, 257), {-1}));
  EXPECT_TRUE(matches(remainder(257, one * 10), {7}));
  EXPECT_TRUE(matches(polyval(array({1, -256}, bfloat16), 257), {1}));
  EXPECT_TRUE(matches(logaddexp(array({0}, float16), -1e5), {0}));
  EXPECT_TRUE(matches(nextafter(one, 1.001), {1 + 0x1p-7}));
  Array a = thousand;
  a /= 100000;
  EXPECT_TRUE(matches(a, {hundredth}));
  EXPECT_EQ(step_count({input({64}, float16) * 0.1 + 1}), 1);
}

TEST_P(Rounding, AHalfComparesWithWhatANumberWouldBeStoredAs) {
  const Array a = array({0.0, 0.1, 2048.0, HUGE_VAL}, float16);
  EXPECT_TRUE(matches(a == 0.1, {0, 1, 0, 0}));
  EXPECT_TRUE(matches(isclose(a, 0.1), {0, 1, 0, 0}));
  EXPECT_TRUE(matches(clip(a, 0, 0.3) <= 0.3, {1, 1, 1, 1}));
  EXPECT_TRUE(matches(a < 1e-10, {1, 0, 0, 0}));
  EXPECT_TRUE(matches(a > 1e5, {0, 0, 0, 1}));
  EXPECT_TRUE(matches(isclose(a, 1e5), {0, 0, 0, 0}));
  EXPECT_TRUE(matches(2049 > a, {1, 1, 1, 0}));
}

TEST_P(Rounding, FunctionsOfBytesAreFloat32) {
  for (const DType dtype : {bool_, int8, uint8}) {
    const Array a = ones({1}, dtype);
    for (const Array& result :
         {exp(a), sqrt(a), rint(a), hypot(a, a), logaddexp(a, a), ldexp(a, 20)})
      EXPECT_EQ(result.dtype(), float32);
    EXPECT_EQ(result_type(dtype, float16), float16);
  }
  EXPECT_TRUE(matches(exp(array({12}, uint8)), {std::exp(12.0)}, 1e-6));
}

TEST_P(Rounding, FastMathKeepsTheSignsAndLimitsOfPowers) {
  const Array base = array({-2.0F, -2.0F, -2.0F, 0.0F, 1.0F, -1.0F});
  const Array powers = pow(base, array({5.0F, -2.0F, 0.5F, 0.0F, INFINITY, 1e6F}));
  const Array fifths = pow(base, 5), of_number = pow(-2, array({3.0F, 4.0F}));
  eval({powers, fifths, of_number}, {.fast_math = true});
  EXPECT_TRUE(matches(powers, {-32, 0.25, NAN, 1, 1, 1}, 1e-6));
  EXPECT_TRUE(matches(fifths, {-32, -32, -32, 0, 1, -1}, 1e-6));
  EXPECT_TRUE(matches(of_number, {-8, 16}, 1e-6));
}

TEST_P(Rounding, ARangeRoundsEachElementOnce) {
  const auto element = [](std::int64_t i) { return -180 + static_cast<double>(i) * 0.001; };
  const Values exact = tabulate(360000, element);
  EXPECT_EQ(arange(-180, 180, 0.001).to_vector<double>(), exact);
  EXPECT_EQ(arange(-180, 180, 0.001, float32).to_vector<float>(),
            std::vector<float>(exact.begin(), exact.end()));
  EXPECT_TRUE(matches(arange(1000, 1002, 0.25, bfloat16), Values(8, 1000)));
  EXPECT_TRUE(
      matches(arange(1024, 1027, 0.4, float16), {1024, 1024, 1025, 1025, 1026, 1026, 1026, 1027}));
  EXPECT_TRUE(matches(arange(0, 3, 0.5, int64), {0, 0, 1, 1, 2, 2}));
  EXPECT_TRUE(
      matches(arange(-0x1.8p1023, 0x1.8p1023, 0x1p1023), {-0x1.8p1023, -0x1p1022, 0x1p1022}));
  EXPECT_EQ(arange(0x1p60, 0x1p60 + 512, 1.0, int64)(1).item<std::int64_t>(), (1LL << 60) + 1);
}

TEST_P(Rounding, LinspaceHasExactEnds) {
  EXPECT_TRUE(matches(linspace(-1e308, 1e308, 3), {-1e308, 0, 1e308}));
  EXPECT_TRUE(matches(linspace(-1e308, 1e308, 2, {.endpoint = false}), {-1e308, 0}));
  EXPECT_TRUE(matches(imag(linspace(std::complex(0.0, 1e308), std::complex(0.0, -1e308), 3)),
                      {1e308, 0, -1e308}));
  EXPECT_TRUE(matches(linspace(1, INFINITY, 2), {1, INFINITY}));
  EXPECT_EQ(linspace(Limits::min() + 1, Limits::max(), 3, int64).to_vector<std::int64_t>(),
            (Wholes{Limits::min() + 1, 0, Limits::max()}));
  EXPECT_EQ(linspace(0, UINT64_MAX, 2, uint64)(1).item<std::uint64_t>(), UINT64_MAX);
  EXPECT_TRUE(matches(logspace(-5, 22, 2), {1e-5, 1e22}));
}

TEST_P(Rounding, SpacedIntegersDoNotFallShort) {
  for (const auto& [start, stop, steps] : {std::array{0, 2, 98}, {7, -200, 69}, {-3, 1000, 295}}) {
    const auto element = [=](std::int64_t i) {
      return start + std::floor(static_cast<double>(i * (stop - start)) / steps);
    };
    EXPECT_TRUE(matches(linspace(start, stop, steps + 1, int32), tabulate(steps + 1, element)));
  }
  EXPECT_EQ(linspace(0, 2.5, 246, int32)(98).item<int>(), 1);
  EXPECT_EQ(logspace(0, 16, 99, int64)(49).item<std::int64_t>(), 100000000);
}

TEST_P(Rounding, ALevelThatMeansARankFindsIt) {
  const Values percents = tabulate(101, [](std::int64_t i) { return i; });
  const Values fractions =
      tabulate(101, [](std::int64_t i) { return static_cast<double>(i) / 100; });
  const Array a = arange(101), with_nan = concatenate({array({std::nan("")}), a});
  using enum QuantileMethod;
  for (const QuantileMethod method : {linear, lower, higher, nearest, midpoint}) {
    EXPECT_TRUE(matches(percentile(a, percents, {.method = method}), percents));
    EXPECT_TRUE(matches(quantile(a, fractions, {.method = method}), percents));
    EXPECT_TRUE(matches(nanpercentile(with_nan, percents, {.method = method}), percents));
    EXPECT_TRUE(matches(nanquantile(with_nan, fractions, {.method = method}), percents));
  }
  const auto to_even = [](std::int64_t i) { return std::rint(static_cast<double>(i) / 2); };
  EXPECT_TRUE(
      matches(percentile(arange(51), percents, {.method = nearest}), tabulate(101, to_even)));
  EXPECT_TRUE(matches(percentile(a, 29 - 1e-13, {.method = lower}), {28}));
}

TEST_P(Rounding, WhatHasNoMorePlacesStaysAsItIs) {
  EXPECT_TRUE(matches(round(array({16777215.0F}), 1), {16777215}));
  for (const int decimals : {-30, -12, -3, 1, 2, 5, 12, 25, 40}) {
    std::vector<float> singles;
    Values doubles;
    for (double digits = 1; digits < 1e17; digits = std::ceil(digits * 1.07)) {
      const std::string text =
          std::to_string(static_cast<std::int64_t>(digits)) + "e" + std::to_string(-decimals);
      singles.push_back(std::strtof(text.c_str(), nullptr));
      doubles.push_back(std::strtod(text.c_str(), nullptr));
    }
    EXPECT_EQ(round(from_host(singles), decimals).to_vector<float>(), singles) << decimals;
    EXPECT_TRUE(matches(round(from_host(doubles), decimals) == from_host(doubles),
                        Values(doubles.size(), 1)))
        << decimals;
  }
  EXPECT_TRUE(matches(round(array({0.1 + 0.2}), 1), {0.3}));
}

}  // namespace
}  // namespace sinter::testing
