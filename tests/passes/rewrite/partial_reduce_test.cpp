// Column sums that a kernel over rows keeps on its way, among other work.
#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tests/emulator/on_rescheduled_gpu.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;
using ::testing::HasSubstr;
using ::testing::Not;
using Element = std::function<double(int64_t row, int64_t column)>;

constexpr int64_t rows = 134, columns = 640;

Values row_sums(const Element& element) {
  Values sums(rows);
  for (int64_t at = 0; at < rows * columns; ++at)
    sums[static_cast<std::size_t>(at / columns)] += element(at / columns, at % columns);
  return sums;
}

Values column_sums(const Element& element) {
  Values sums(columns);
  for (int64_t at = 0; at < rows * columns; ++at)
    sums[static_cast<std::size_t>(at % columns)] += element(at / columns, at % columns);
  return sums;
}

class PartialReduce : public OnRescheduledGpu {
 protected:
  void SetUp() override {
    OnRescheduledGpu::SetUp();
    if (!IsSkipped()) x = sample({rows, columns});
  }

  static void eval_in_steps(const std::vector<Array>& arrays, std::size_t steps) {
    const Plan made = plan(arrays);
    EXPECT_THAT(made.explain(), HasSubstr("keeping subtotals"));
    EXPECT_EQ(made.steps().size(), steps) << made.explain();
    eval(arrays);
  }

  Sample x;
  const Element of_x = [this](int64_t row, int64_t column) { return x[row * columns + column]; };
};

SINTER_RESCHEDULED_SUITE(PartialReduce);

TEST_P(PartialReduce, OfWhatFollowsFromTheRowsReductions) {
  const Array shares = sum(nn::softmax(x.array, 1), 0);
  eval_in_steps({shares}, 2);
  const Values totals = row_sums([&](int64_t r, int64_t c) { return std::exp(of_x(r, c)); });
  const auto share = [&](int64_t r, int64_t c) {
    return std::exp(of_x(r, c)) / totals[static_cast<std::size_t>(r)];
  };
  EXPECT_TRUE(matches(shares, column_sums(share), 1e-6));
}

TEST_P(PartialReduce, OverSeveralAxesEachWay) {
  const Array grid = reshape(x.array, {2, rows / 2, 5, columns / 5});
  const Array across = sum(x.array, 1), down = sum(grid, {0, 1}, {.keepdims = true});
  eval_in_steps({across, down}, 2);
  EXPECT_EQ(down.shape(), Shape(1, 1, 5, columns / 5));
  EXPECT_TRUE(matches(across, row_sums(of_x)));
  EXPECT_TRUE(matches(down, column_sums(of_x)));
}

TEST_P(PartialReduce, MoreThanAKernelKeeps) {
  std::vector<Array> results{sum(x.array, 1)};
  for (int shift = 1; shift <= 5; ++shift) results.push_back(sum(abs(x.array - shift), 0));
  eval_in_steps(results, 4);
  EXPECT_TRUE(matches(results[0], row_sums(of_x)));
  for (int shift = 1; shift <= 5; ++shift) {
    const auto gap = [&](int64_t r, int64_t c) { return std::abs(of_x(r, c) - shift); };
    EXPECT_TRUE(matches(results[static_cast<std::size_t>(shift)], column_sums(gap)));
  }
}

TEST_P(PartialReduce, StayOutOfAScansKernel) {
  const Array across = max(cumsum(abs(x.array), 1), 1), top = max(x.array, 1);
  const Array down = sum(x.array, 0);
  eval_in_steps({across, top, down}, 3);
  EXPECT_TRUE(
      matches(across, row_sums([&](int64_t r, int64_t c) { return std::abs(of_x(r, c)); })));
  EXPECT_TRUE(matches(down, column_sums(of_x)));
}

TEST_P(PartialReduce, BesideAResultThatOverwritesTheInput) {
  Array y = x.array * 2;
  eval(y);
  const Array down = sum(y * y, 0);
  y = y - sum(y, 1, {.keepdims = true});
  eval_in_steps({y, down}, 2);
  const Values totals = row_sums(of_x);
  const auto rest = [&](int64_t at) {
    return 2 * (x[at] - totals[static_cast<std::size_t>(at / columns)]);
  };
  EXPECT_TRUE(matches(y, tabulate(rows * columns, rest)));
  EXPECT_TRUE(matches(
      down, column_sums([&](int64_t r, int64_t c) { return 4 * of_x(r, c) * of_x(r, c); })));
}

TEST_P(PartialReduce, WithAGatherAndItsChecks) {
  const Sample weights = sample({7}, float32, 2);
  const auto weighted = [&](int64_t kinds) {
    return sum(x.array * weights.array(arange(rows) % kinds)(_, newaxis), 0);
  };
  const Array down = weighted(7), bad = weighted(8);
  eval_in_steps({sum(x.array, 1), down}, 2);
  EXPECT_TRUE(matches(
      down, column_sums([&](int64_t r, int64_t c) { return of_x(r, c) * weights[r % 7]; })));
  eval(sum(x.array, 1), bad);
  EXPECT_THROW(bad.to_vector<float>(), IndexError);
}

// The threads beyond the last row repeat it.
TEST_P(PartialReduce, CountTheLastRowOnce) {
  const Array ones = input({521, 128}) + 1;
  eval(ones);
  const Array down = sum(ones, 0);
  eval_in_steps({sum(ones, 1), down}, 2);
  EXPECT_TRUE(matches(down, Values(128, 521)));
}

TEST(PartialReducePlan, ReadsTheArrayOnce) {
  const Array x = input({8192, 2048});
  const Plan made = plan({sum(x, 1), mean(x, 0), sum(x * x, 0)}, {}, Target::cuda(90));
  ASSERT_EQ(made.steps().size(), 2);
  EXPECT_EQ(made.steps()[0].bytes_read, 4 * x.size());
  EXPECT_LT(made.steps()[1].bytes_read, x.size());
  EXPECT_THAT(made.explain(), HasSubstr("because it holds subtotals"));
}

TEST(PartialReducePlan, LeavesASumThatNoRowsKernelCouldServe) {
  const auto report = [](const std::vector<Array>& arrays, const Options& options = {}) {
    return plan(arrays, options, Target::cuda(90)).explain();
  };
  const Array x = input({8192, 2048});
  EXPECT_THAT(report({sum(x, 0)}), Not(HasSubstr("subtotals")));
  EXPECT_THAT(report({sum(x - mean(x, 0), 1)}), Not(HasSubstr("subtotals")));
  EXPECT_THAT(report({sum(x, 0), sum(x, 1)}, {.fuse = false}), Not(HasSubstr("subtotals")));
  const Array pending = sum(x, 0);
  EXPECT_THAT(report({pending + 1, sum(x, 1)}), Not(HasSubstr("subtotals")));
}

}  // namespace
}  // namespace sinter::testing
