// What only long rows do: a sum of exponentials in one sweep, and a reciprocal for many divisions.
#include <cmath>
#include <limits>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/lines.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

constexpr double infinity = std::numeric_limits<double>::infinity();

SINTER_DEVICE_SUITE(LongRows);
SINTER_EMULATED_SUITE(EmulatedLongRows, sm_90);

Sample from_values(const Values& values, const Shape& shape) {
  const std::vector<float> rounded(values.begin(), values.end());
  return {from_host(rounded, shape), Values(rounded.begin(), rounded.end())};
}

void check_special_sums(std::int64_t length) {
  const Values specials{-infinity, infinity, NAN, 1e30, -1e30, 200};
  const Sample x = from_values(tabulate(8 * length,
                                        [&](std::int64_t at) {
                                          const auto row = static_cast<std::size_t>(at / length);
                                          if (row == 6) return -infinity;
                                          if (row == 7) return -3e38;
                                          return at % length == length - 7 ? specials[row] : 0.25;
                                        }),
                               {8, length, 1});
  const Values expected = reduce_lines(x, [](const Values& line) {
    double top = -infinity, total = 0;
    for (const double value : line) top = std::max(top, value);
    for (const double value : line) total += std::exp(value - top);
    return total;
  });
  const auto total_of = [](const Array& a, int axis) {
    return sum(exp(a - max(a, axis, {.keepdims = true})), axis);
  };
  EXPECT_TRUE(matches(total_of(x.array, 1), expected, 1e-6));
  const Array by_column = transpose(x.array(_, _, 0)) + 0;
  eval(by_column);
  EXPECT_TRUE(matches(total_of(by_column, 0), expected, 1e-6));
}

TEST_P(LongRows, SumsOfExponentialsKeepSpecialValues) { check_special_sums(70001); }
TEST_P(EmulatedLongRows, SumsOfExponentialsKeepSpecialValues) { check_special_sums(9001); }

TEST_P(LongRows, ARisingRowLosesNoAccuracy) {
  constexpr std::int64_t length = 1 << 21;
  for (const double rise : {1.0, 300.0}) {
    const Sample x = from_values(
        tabulate(length,
                 [&](std::int64_t at) { return rise * static_cast<double>(at) / length - rise; }),
        {1, length, 1});
    const Values shares = plain::softmax(x.host);
    EXPECT_TRUE(matches(nn::softmax(x.array, 1)(0, -1).astype(float64) / shares.back(), {1}, 1e-6));
  }
}

TEST_P(LongRows, OnlyARowsOwnMaximumIsRescaled) {
  const Sample x = sample({300, 300, 1});
  const Array square = x.array(_, _, 0);
  const Values tops =
      reduce_lines(x, [](const Values& line) { return line[std::size_t(plain::argmax(line))]; });
  // Without `keepdims` the maximum of row j meets column j.
  const Array transposed = transpose(square) + arange(300, float32) / 64;
  eval(transposed);
  EXPECT_TRUE(matches(sum(exp(transposed - max(transposed, 0)(_, newaxis)), 0),
                      tabulate(300,
                               [&](std::int64_t j) {
                                 return plain::sum(tabulate(300, [&](std::int64_t i) {
                                   return std::exp(x[j * 300 + i] - tops[std::size_t(i)] +
                                                   static_cast<double>(j - i) / 64);
                                 }));
                               }),
                      1e-5));
}

void check_divisions(std::int64_t rows) {
  constexpr std::int64_t length = 512;
  const std::vector<float> specials{0.0F, -0.0F, 1e-44F, 1e-38F, 3e-28F, 3e38F, -3, INFINITY, NAN};
  std::vector<float> numerators, divisors, expected;
  for (std::int64_t row = 0; row < rows; ++row) {
    const float special = specials[static_cast<std::size_t>(row / 3) % specials.size()];
    const float usual = std::ldexp(1 + std::sin(static_cast<float>(row)) / 3, int(row % 71) - 35);
    divisors.push_back(row % 3 == 0 ? special : usual);
    for (std::int64_t i = 0; i < length; ++i) {
      const float wave = std::sin(static_cast<float>(row * length + i));
      numerators.push_back(row % 3 == 1 && i % 100 == 0 ? special
                                                        : std::ldexp(wave, int(row % 191) - 95));
      expected.push_back(numerators.back() / divisors.back());
    }
  }
  const Array x = from_host(numerators, {rows, length});
  const Array quotients = x / from_host(divisors, {rows, 1});
  ASSERT_EQ(step_count({quotients, max(x, 1)}), 1);
  eval(quotients, max(x, 1));
  const std::vector<float> got = quotients.to_vector<float>();
  for (std::size_t at = 0; at < got.size(); ++at) {
    const bool same =
        got[at] == expected[at] && std::signbit(got[at]) == std::signbit(expected[at]);
    ASSERT_TRUE(same || (std::isnan(got[at]) && std::isnan(expected[at]))) << "at " << at;
  }
}

TEST_P(LongRows, DivisionByARowsNumberKeepsEveryBit) { check_divisions(4000); }

TEST_P(EmulatedLongRows, DivisionByARowsNumberKeepsEveryBit) {
  check_divisions(400);
  EXPECT_NE(emulator::launched_kernels().back().function.find("divide_all"), std::string::npos);
}

}  // namespace
}  // namespace sinter::testing
