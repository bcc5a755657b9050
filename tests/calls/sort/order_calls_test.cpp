// What the reference cases cannot show about sorts, quantiles and histograms: how calls are
// spelled, and what their errors say.
#include <algorithm>

#include "tests/graph/expect_error.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

TEST(OrderCalls, BracesAreAxesOrLevelsUnlessTheyNameAnOption) {
  const Array a = array({{3, 1, 2}, {0, 5, 4}});
  EXPECT_TRUE(matches(sort(a), {1, 2, 3, 0, 4, 5}));
  EXPECT_TRUE(matches(sort(a, {0}), {0, 1, 2, 3, 5, 4}));
  EXPECT_TRUE(matches(sort(a, {.descending = true}), {3, 2, 1, 5, 4, 0}));
  EXPECT_TRUE(matches(argsort(a, all_axes), {3, 1, 2, 0, 5, 4}));
  EXPECT_TRUE(matches(topk(a, 1, {.smallest = true}).indices, {1, 0}));
  EXPECT_TRUE(matches(median(a), {2.5}));
  EXPECT_TRUE(matches(quantile(a, {0.0, 1.0}, 1), {1, 0, 3, 5}));
  EXPECT_TRUE(matches(percentile(a, 50, {.method = QuantileMethod::lower}), {2}));
  EXPECT_TRUE(matches(histogram(a, 2, {.range = {0, 8}}).counts, {4, 2}));
  EXPECT_EQ(histogram(a, {.density = true}).counts.size(), 10);
  EXPECT_TRUE(matches(percentile(a, std::vector{0, 100}), {0, 5}));
}

TEST(OrderCalls, AHistogramCountsTheElementsThatItMeasured) {
  const Array sums = sum(random::Generator(1).normal({50, 999}, float32), 1);
  const Array counts = histogram(sums).counts;
  EXPECT_TRUE(sums.is_evaluated());
  EXPECT_EQ(sum(counts).item<int>(), 50);
}

TEST(OrderCalls, IntegersOfEitherSignAreSearchedExactly) {
  constexpr std::int64_t large = std::int64_t{1} << 62;
  EXPECT_TRUE(matches(searchsorted((arange(4) + large).astype(uint64), large + 2), {2}));
}

TEST(OrderCalls, LeaveTheStandardLibrarysNamesakesAlone) {
  using namespace std;
  vector<double> values{2, 1, 2};
  EXPECT_TRUE(matches(unique(sort(from_host(values))), {1, 2}));
  sort(values.begin(), values.end());
  EXPECT_EQ(unique(values.begin(), values.end()) - values.begin(), 2);
}

TEST(OrderErrors, NameTheFunctionThatWasCalled) {
  const Array a = ones({2, 3}), v = arange(3);
  EXPECT_ERROR(sort(a, {0, 1}), ShapeError, "sort", "2 axes");
  EXPECT_ERROR(argsort(array(1)), ShapeError, "argsort", "-1");
  EXPECT_ERROR(topk(a, 4), ValueError, "topk", "4", "3");
  EXPECT_ERROR(searchsorted(a, 1), ShapeError, "searchsorted", "(2, 3)");
  EXPECT_ERROR(searchsorted(v, 1, {.sorter = arange(2)}), ShapeError, "searchsorted", "(2,)");
  EXPECT_ERROR(searchsorted(v, 1, {.sorter = ones({3})}), DTypeError, "searchsorted", "float64");
  EXPECT_ERROR(percentile(a, 101), ValueError, "percentile", "101");
  EXPECT_ERROR(quantile(arange(0), 1, {.method = QuantileMethod::lower}), ShapeError, "quantile",
               "int64");
  EXPECT_ERROR(quantile(a, ones({1}, complex64)), DTypeError, "quantile", "complex64");
  EXPECT_ERROR(nanmedian(a, {.dtype = int8}), DTypeError, "nanmedian", "int8");
  EXPECT_ERROR(bincount(a), DTypeError, "bincount", "float64");
  EXPECT_ERROR(bincount(array(1)), ShapeError, "bincount", "()");
  EXPECT_ERROR(bincount(v - 2), ValueError, "bincount", "-2");
  EXPECT_ERROR(bincount(v << 60), LimitError, "bincount", "bins");
  EXPECT_ERROR(bincount(v, {.weights = a}), ShapeError, "bincount", "(2, 3)");
  EXPECT_ERROR(bincount(v, {.minlength = -1}), ValueError, "bincount", "-1");
  EXPECT_ERROR(bincount(v, {.minlength = std::int64_t{1} << 62}), LimitError, "bincount",
               "minlength");
  EXPECT_ERROR(histogram(a, 0), ValueError, "histogram", "bins");
  EXPECT_ERROR(histogram(a, 2, {.range = Interval(1, 0)}), ValueError, "histogram", "1 to 0");
  EXPECT_ERROR(histogram(a * 1e17, 9), ValueError, "histogram", "9 bins");
  EXPECT_ERROR(histogram(a, -v), ValueError, "histogram", "ascend");
  EXPECT_ERROR(histogram(a, a), ShapeError, "histogram", "(2, 3)");
}

}  // namespace
}  // namespace sinter::testing
