// Sorts, and what is built on them, at sizes that the reference cases are too small for.
#include <algorithm>
#include <complex>
#include <map>

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/orders.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Sorts);

constexpr std::int64_t radix_length = (1 << 18) + 3;

TEST_P(Sorts, LinesOfEveryLength) {
  for (const int length : {2, 16, 17, 18, 35, 100, 545, 4352, 4353, 8704, 13100, 40001}) {
    expect_sorts(jumbled(20000 / length + 2, length, float32), length % 2 == 0);
  }
}

TEST_P(Sorts, EveryWidthOfKey) {
  for (const DType dtype : {bool_, int8, uint16, int32, uint64, float16, bfloat16, float64}) {
    expect_sorts(jumbled(3, 9001, dtype), itemsize(dtype) % 4 == 0);
  }
}

TEST_P(Sorts, LongLinesOfIntegers) {
  for (const DType dtype : {bool_, int8, uint16, int32, int64}) {
    expect_sorts(jumbled(1, radix_length, dtype), itemsize(dtype) % 4 == 0);
  }
}

TEST_P(Sorts, LongLinesOfFloats) {
  expect_sorts(jumbled(2, 2 * radix_length, float32), false);
  for (const DType dtype : {float16, float32, float64}) {
    expect_sorts(jumbled(1, radix_length, dtype), dtype != float16);
  }
}

TEST_P(Sorts, ComplexLinesOfSeveralTiles) {
  const Sample re = sample({7001}, float64, 1), im = sample({7001}, float64, 2);
  std::vector<std::pair<double, double>> parts;
  parts.reserve(re.host.size());
  for (int i = 0; i < 7001; ++i) parts.emplace_back(re[i], im[i]);
  std::ranges::sort(parts);
  const Array sorted = sort(make_complex(re.array, im.array));
  const auto part = [&](std::int64_t i) { return parts[static_cast<std::size_t>(i)]; };
  EXPECT_TRUE(matches(real(sorted), tabulate(7001, [&](auto i) { return part(i).first; })));
  EXPECT_TRUE(matches(imag(sorted), tabulate(7001, [&](auto i) { return part(i).second; })));
}

TEST_P(Sorts, ViewsThatStartInsideTheirMemory) {
  for (const std::int64_t length : {std::int64_t{100}, radix_length}) {
    const Array rows = jumbled(3, length, float32);
    eval(rows);
    for (const int row : {1, 2}) expect_sorts(rows(Slice{row, row + 1}), false);
  }
}

TEST_P(Sorts, TopkIsTheStartOfTheSort) {
  for (const DType dtype : {bool_, int8, float32, float64}) {
    for (const auto& [length, k] : {std::pair(256, 1), {5000, 5}, {8192, 128}, {70001, 3}}) {
      expect_topk(jumbled(2, length, dtype), k, length == 5000);
    }
  }
  expect_topk(full({2, 5001}, NAN), 7, false);
}

TEST_P(Sorts, CountsAgreeWithAMap) {
  const Array labels = abs(jumbled(1, 300'001, int16)(0) % 77);
  std::map<int, double> counted;
  for (const int label : labels.to_vector<int>()) ++counted[label];
  const Values counts =
      tabulate(77, [&](auto label) { return counted.at(static_cast<int>(label)); });
  const UniqueAllResult found = unique_all(labels);
  EXPECT_TRUE(matches(found.counts, counts));
  EXPECT_TRUE(matches(found.inverse_indices, labels.to_vector<double>()));
  EXPECT_TRUE(matches(bincount(labels), counts));
  EXPECT_TRUE(matches(bincount(labels, {.weights = ones_like(labels, float32)}), counts));
  EXPECT_TRUE(matches(histogram(labels, 77, {.range = Interval(0, 77)}).counts, counts));
}

TEST_P(Sorts, SearchesAgreeWithTheStandardLibrary) {
  Values sorted = sample({50'001}).host;
  std::ranges::sort(sorted);
  const Sample sought = sample({3001}, float32, 2);
  const Values expected = tabulate(3001, [&](auto i) {
    return static_cast<double>(std::ranges::lower_bound(sorted, sought[i]) - sorted.begin());
  });
  EXPECT_TRUE(matches(searchsorted(from_host(sorted), sought.array), expected));
}

TEST(SortPlans, TakeFewSteps) {
  const Array rows = input({1000, 100}), line = input({1 << 20});
  EXPECT_EQ(step_count({sort(rows)}), 1);
  EXPECT_EQ(step_count({argsort(rows)}), 1);
  EXPECT_EQ(step_count({sort(line)}), 1);
  EXPECT_EQ(step_count({median(rows, 1)}), 2);
  EXPECT_EQ(step_count({searchsorted(line, rows * 2) + 1}), 1);
  EXPECT_THAT(plan({sort(line)}, {}, Target::cuda(90)).explain(), ::testing::HasSubstr("radix"));
}

TEST(SortPlans, TopkReadsItsInputAboutOnce) {
  const Array rows = input({64, 50257});
  std::int64_t written = 0;
  for (const Step& step : plan({topk(rows, 5).indices}, {}, Target::cuda(90)).steps()) {
    written += step.bytes_written;
  }
  EXPECT_LT(written, rows.size() * itemsize(float32) / 10);
}

}  // namespace
}  // namespace sinter::testing
