// Reductions over short axes that run inside other kernels.
#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/lines.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(Nested);

TEST_P(Nested, NearestCentreIsOneKernel) {
  for (const Shape& sizes : {Shape{5, 7, 2}, Shape{5003, 67, 16}, Shape{301, 1000, 31}}) {
    const Sample points = sample({sizes[0], sizes[2]});
    const Sample centres = sample({sizes[1], sizes[2]}, float32, 2);
    const Array distances = sum(square(points.array(_, newaxis) - centres.array), -1);
    ASSERT_EQ(step_count({argmin(distances, 1)}), 1);
    EXPECT_TRUE(matches(argmin(distances, 1), plain::nearest_centres(points, centres)));
  }
}

Array pulls(const Array& bodies) {
  const Array gap = bodies - bodies(_, newaxis);
  return sum(gap * pow(sum(gap * gap, -1, {.keepdims = true}) + 1, -1.5), 1);
}

TEST_P(Nested, AllPairsForcesAreOneKernel) {
  for (const Shape& shape : {Shape{9, 3}, Shape{601, 3}, Shape{130, 2}, Shape{70, 7}}) {
    const Sample bodies = sample(shape, float64);
    ASSERT_EQ(step_count({pulls(bodies.array)}), 1);
    EXPECT_TRUE(matches(pulls(bodies.array), plain::pulls(bodies), 1e-12));
  }
}

TEST(NestedSource, ComponentsShareTheirCostlyFactor) {
  const std::string source =
      plan({pulls(input({4096, 3}))}, {}, Target::cuda(90)).steps().at(0).source;
  const auto count = [&](std::string_view word) {
    int found = 0;
    for (auto at = source.find("extern \"C\""); (at = source.find(word, at + 1)) != source.npos;)
      ++found;
    return found;
  };
  EXPECT_EQ(count("rsqrt_cubed("), count("SINTER_UNROLL for (int i") / 2);
  EXPECT_EQ(count("multiply_add("), 6 * count("rsqrt_cubed("));
}

TEST_P(Nested, EachCombinerFeedsAnother) {
  for (const DType dtype : {int16, bfloat16, float64}) {
    Sample x = sample({50, 4, 1});
    for (double& value : x.host) value = std::floor(value);
    x.array = from_host(x.host, {50, 4, 1}).astype(dtype);
    eval(x.array);
    const auto check = [&](Array inner, double (*reduce)(const Values&)) {
      const Array total =
          sum(std::exchange(inner, zeros({})).astype(float64) * arange(50)(_, newaxis));
      double expected = 0;
      for (int row = 0; const double value : reduce_lines(x, reduce)) expected += value * row++;
      EXPECT_EQ(step_count({total}), 1);
      EXPECT_TRUE(matches(total, {expected}));
    };
    check(sum(x.array, 1), plain::sum);
    check(min(x.array, 1), plain::min);
    check(max(x.array, 1), [](const Values& line) { return std::ranges::max(line); });
    check(prod(x.array, 1),
          [](const Values& line) { return line[0] * line[1] * line[2] * line[3]; });
  }
}

TEST_P(Nested, KeepsNaNAndTheSignOfZero) {
  const Array column = from_host(Values{1, NAN, -0.0, -0.0, -0.0}, {5, 1});
  const Array ones_in_a_row = ones({5, 1, 6});
  eval(column);
  const Array products = column * ones_in_a_row;
  EXPECT_TRUE(matches(max(products, -1)(0), {1, NAN, 0, 0, 0}));
  EXPECT_TRUE(matches(signbit(sum(products, -1))(0, Slice{2, _}), {0, 0, 0}));
}

TEST_P(Nested, ASumHasTheSameBitsWhereverItIsComputed) {
  const Array a = sin(sample({300, 1, 5}).array), b = sin(sample({400, 5}, float32, 2).array);
  const Array rows = sin(sample({3000, 8}).array);
  eval(a, b, rows);
  const Array products = a * b;
  const Array dots = sum(products, -1);
  // The first kernel has another use for the products, and the second has none.
  const Array least = min(dots, 1, {.keepdims = true}), other = min(max(products, -1), 1);
  eval(least, other);
  EXPECT_TRUE(all(any(dots == least, 1)).item<bool>());

  for (int first = 0; first < 20; ++first) {
    const Array totals = sum(rows(Slice{first * 150, (first + 1) * 150}), 1);
    const auto largest = max(totals).item<float>();
    eval(totals);
    EXPECT_TRUE(any(totals == largest).item<bool>());
  }
}

TEST_P(Nested, UnderAPadAndAGather) {
  const Sample a = sample({6, 3}), b = sample({5, 3}, float32, 2);
  const Array dots = sum(a.array(_, newaxis) * b.array, -1);
  const Array picked = pad(dots, {{1, 1}, {0, 0}})(array({7, 1, 0, 6}));
  const auto dot = [&](std::int64_t i, std::int64_t j) {
    return a[3 * i] * b[3 * j] + a[3 * i + 1] * b[3 * j + 1] + a[3 * i + 2] * b[3 * j + 2];
  };
  EXPECT_TRUE(matches(picked, tabulate(20, [&](std::int64_t at) {
                        return at / 5 == 1 ? dot(0, at % 5) : at / 5 == 3 ? dot(5, at % 5) : 0;
                      })));
}

TEST_P(Nested, SeesAnArrayBeforeAWriteToIt) {
  const Sample x = sample({40, 4, 1});
  Array a = x.array + 0;
  eval(a);
  const Array largest_total = max(sum(a, 1));
  a.at(_, 0) = sum(a, 1) - largest_total;
  eval(a, largest_total);
  Values totals = reduce_lines(x, plain::sum);
  const double largest = std::ranges::max(totals);
  for (double& total : totals) total -= largest;
  EXPECT_TRUE(matches(largest_total, {largest}));
  EXPECT_TRUE(matches(a(_, 0), totals));
}

TEST(NestedPlans, AShortSoftmaxOfABroadcastStaysOneKernel) {
  EXPECT_EQ(step_count({nn::softmax(input({1000, 1}) + input({10}))}), 1);
}

}  // namespace
}  // namespace sinter::testing
