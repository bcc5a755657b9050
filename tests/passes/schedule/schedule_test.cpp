#include <algorithm>
#include <cmath>

#include "tests/passes/schedule/schedule_cases.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Schedules);

void check_reductions(const Shape& shape, DType dtype, double tolerance) {
  SCOPED_TRACE(to_string(shape));
  const Sample x = sample(shape, dtype);
  const std::int64_t length = shape[1], inner = shape[2];
  Values total, variance, least, where_most, any_large, softmax(x.host.size());
  for (std::int64_t row = 0; row < shape[0] * inner; ++row) {
    const std::int64_t first = row / inner * length * inner + row % inner;
    const Values line = tabulate(length, [&](std::int64_t i) { return x[first + i * inner]; });
    double sum = 0, squares = 0, weights = 0;
    for (const double value : line)
      sum += value, squares += value * value, weights += std::exp(value);
    const auto count = static_cast<double>(length);
    total.push_back(2 * sum);
    variance.push_back(squares / count - sum * sum / count / count);
    least.push_back(std::ranges::min(line));
    where_most.push_back(static_cast<double>(std::ranges::max_element(line) - line.begin()));
    any_large.push_back(std::ranges::max(line) > 1.9 ? 1 : 0);
    for (std::int64_t i = 0; i < length; ++i) {
      softmax[static_cast<std::size_t>(first + i * inner)] =
          count * std::exp(x[first + i * inner]) / weights;
    }
  }

  const Reductions got(x.array);
  eval(got.statistics());
  EXPECT_TRUE(matches(got.total, total, tolerance));
  EXPECT_TRUE(matches(got.variance, variance, tolerance));
  EXPECT_TRUE(matches(got.least, least));
  EXPECT_TRUE(matches(got.where_most, where_most));
  EXPECT_TRUE(matches(got.any_large, any_large));
  EXPECT_TRUE(matches(got.softmax.astype(float64) * length, softmax, tolerance));
}

TEST_P(Schedules, ReductionsOfFloat32) {
  for (const Shape& shape : reduction_shapes) check_reductions(shape, float32, 1e-5);
}

TEST_P(Schedules, ReductionsOfFloat64) {
  for (const Shape& shape : reduction_shapes) check_reductions(shape, float64, 1e-11);
}

TEST_P(Schedules, ReductionsOfBfloat16) {
  for (const Shape& shape : reduction_shapes) check_reductions(shape, bfloat16, 1e-2);
}

TEST_P(Schedules, ElementwiseAtEveryRemainder) {
  for (const DType dtype : {float16, float32, float64}) {
    for (const int length : {1, 2, 3, 7, 8, 9, 1023, 1024, 1025, 1100003}) {
      const Sample a = sample({length}, dtype, 1), b = sample({length}, dtype, 2);
      const Array difference = a.array - b.array, greater = a.array > flip(b.array);
      eval(difference, greater);
      EXPECT_TRUE(matches(difference, tabulate(length, [&](auto i) { return a[i] - b[i]; })));
      EXPECT_TRUE(
          matches(greater, tabulate(length, [&](auto i) { return a[i] > b[length - 1 - i]; })));
    }
  }
}

TEST_P(Schedules, BroadcastsAndTransposes) {
  for (const Shape& shape : {Shape{1, 5}, Shape{301, 3}, Shape{30, 44}, Shape{17, 1030}}) {
    const std::int64_t rows = shape[0], columns = shape[1];
    const Sample a = sample(shape), b = sample({columns, rows}, float32, 2);
    const Sample row = sample({columns}, float32, 3), column = sample({rows, 1}, float32, 4);
    EXPECT_TRUE(matches(a.array * row.array + transpose(b.array) * column.array + arange(columns),
                        tabulate(rows * columns, [&](std::int64_t at) {
                          const std::int64_t i = at / columns, j = at % columns;
                          return a[at] * row[j] + b[j * rows + i] * column[i] +
                                 static_cast<double>(j);
                        })));
  }
}

TEST_P(Schedules, ReshapeOfATransposeThatStridesCannotExpress) {
  const Sample x = sample({35, 22});
  const Array moved = transpose(reshape(transpose(x.array), {10, 77}));
  const Values expected = tabulate(770, [&](std::int64_t at) {
    const std::int64_t flat = at % 10 * 77 + at / 10;
    return x[flat % 35 * 22 + flat / 35];
  });
  EXPECT_TRUE(matches(sum(moved, 1), tabulate(77, [&](std::int64_t row) {
                        double total = 0;
                        for (std::int64_t i = 0; i < 10; ++i)
                          total += expected[std::size_t(row * 10 + i)];
                        return total;
                      })));
  EXPECT_TRUE(matches(moved, expected));
}

TEST_P(Schedules, ManyReshapesOfTransposes) {
  const Sample x = sample({6, 35});
  Array y = x.array;
  Values expected = x.host;
  for (int round = 0; round < 40; ++round) {
    y = reshape(transpose(y), {6, 35}) + 1;
    expected =
        tabulate(210, [&](auto at) { return expected[std::size_t(at % 6 * 35 + at / 6)] + 1; });
  }
  EXPECT_TRUE(matches(y, expected));
}

TEST_P(Schedules, StoresAtEveryLevelOfOneKernel) {
  for (const std::int64_t length : {5, 300, 50000}) {
    const Sample x = sample({6, length}), bias = sample({6, 1}, float32, 2);
    const Array doubled = bias.array * 2;
    const Array shifted = x.array + doubled;
    const Array top = max(shifted, 1, {.keepdims = true});
    const Array gap = top - shifted;
    ASSERT_EQ(step_count({doubled, shifted, top, gap}), 1);
    eval(doubled, shifted, top, gap);
    const auto shifted_at = [&](std::int64_t at) { return x[at] + 2 * bias[at / length]; };
    const Values tops = tabulate(6, [&](std::int64_t row) {
      return std::ranges::max(
          tabulate(length, [&](auto i) { return shifted_at(row * length + i); }));
    });
    EXPECT_TRUE(matches(doubled, tabulate(6, [&](auto row) { return 2 * bias[row]; })));
    EXPECT_TRUE(matches(shifted, tabulate(6 * length, shifted_at)));
    EXPECT_TRUE(matches(top, tops));
    EXPECT_TRUE(matches(gap, tabulate(6 * length, [&](auto at) {
                          return tops[std::size_t(at / length)] - shifted_at(at);
                        })));
  }
}

TEST_P(Schedules, SplitReductionsRepeatBitForBit) {
  const Array x = sin(sample({3, 700001}).array);
  eval(x);
  const auto run = [&] { return (sum(x, 1) + var(x, 1) + sum(x)).to_bytes(); };
  const auto first = run();
  for (int again = 0; again < 5; ++again) EXPECT_EQ(run(), first);
}

}  // namespace
}  // namespace sinter::testing
