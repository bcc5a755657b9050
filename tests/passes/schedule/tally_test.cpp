// Sums by label, in each way that a GPU has to keep them.
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "tests/emulator/with_every_schedule.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;
using ::testing::AllOf;
using ::testing::HasSubstr;

// If they are `skewed`, nearly all are one. The last group never comes up.
Sample labels(int64_t count, int64_t groups, bool skewed = false) {
  const Values host = tabulate(count, [&](int64_t at) {
    return static_cast<double>(skewed && at % 23 != 0 ? 1 : (at * at + at / 3) % (groups - 1));
  });
  const Array array = from_host(host).astype(int64);
  eval(array);
  return {array, host};
}

Values plain_sums(const Sample& start, const Sample& groups, const Sample& rows, double sign) {
  Values sums = start.host;
  const std::size_t width = rows.host.size() / groups.host.size();
  for (std::size_t at = 0; at < rows.host.size(); ++at)
    sums[static_cast<std::size_t>(groups.host[at / width]) * width + at % width] +=
        sign * rows.host[at];
  return sums;
}

class Tallies : public WithEverySchedule {
 protected:
  // Every sum is exact, in whatever order.
  void check_sums(int64_t count, int64_t groups, int64_t width, DType dtype) {
    Sample start = sample({groups, width}, dtype, 2), rows = sample({count, width}, dtype);
    for (Sample* any : {&start, &rows})
      any->host = any->array.to_vector<double>();  // As integers, if so.
    for (const bool skewed : {false, true}) {
      const Sample chosen = labels(count, groups, skewed);
      with_every_schedule([&] {
        Array sums = start.array;
        skewed ? sums.at(chosen.array) -= rows.array : sums.at(chosen.array) += rows.array;
        EXPECT_TRUE(matches(sums, plain_sums(start, chosen, rows, skewed ? -1 : 1),
                            itemsize(dtype) == 2 ? 1e-3 : 0));
      });
    }
  }
};
SINTER_RESCHEDULED_SUITE(Tallies);

TEST_P(Tallies, FewGroups) {
  check_sums(20003, 16, 1, float32);
  check_sums(1501, 7, 12, float64);
  EXPECT_THAT(tried, AllOf(HasSubstr("each thread's totals"), HasSubstr("each warp's totals"),
                           HasSubstr("commonest")));
}

TEST_P(Tallies, ManyGroups) {
  check_sums(9001, 1000, 1, int32);
  check_sums(9001, 4000, 3, float32);
  EXPECT_THAT(tried, AllOf(HasSubstr("each warp's totals"), HasSubstr("commonest element\n"),
                           HasSubstr("commonest element, in shared memory")));
}

TEST_P(Tallies, LongRowsAreSorted) {
  check_sums(700, 90, 70, float32);
  check_sums(1500, 300, 17, float64);
  check_sums(200, 400, 32, float16);
  EXPECT_THAT(tried, HasSubstr("sorted runs"));
}

TEST_P(Tallies, SortedRowsTakeSeveralIndicesAndReportBadOnes) {
  const Sample rows = sample({10, 30, 20}), chosen = labels(300, 200);
  const Array grid = reshape(chosen.array, {10, 30});
  Array sums = zeros({20, 10, 20}, float32);
  sums.at(floor_divide(grid, 10), grid % 10) += rows.array;
  EXPECT_TRUE(matches(sums, plain_sums({sums, Values(4000)}, chosen, rows, 1)));
  sums.at(grid + 15, 0) += rows.array;
  EXPECT_THROW(sums.to_vector<float>(), IndexError);
}

// Some elements then lie before the first.
TEST_P(Tallies, RowsThatRunBackwards) {
  for (const auto& [groups, width] : {std::pair{9, 6}, {2000, 3}, {200, 20}}) {
    const Sample start = sample({groups, width}, float32, 2), rows = sample({2000, width}),
                 chosen = labels(2000, groups);
    with_every_schedule([&] {
      Array sums = start.array;
      sums.at(chosen.array, Slice{_, _, -1}) += flip(rows.array, 1);
      EXPECT_TRUE(matches(sums, plain_sums(start, chosen, rows, 1)));
    });
  }
  EXPECT_THAT(tried,
              AllOf(HasSubstr("each thread's"), HasSubstr("commonest"), HasSubstr("sorted runs")));
}

TEST_P(Tallies, Counts) {
  const Sample chosen = labels(30001, 500, true), ones{chosen.array, Values(30001, 1)};
  with_every_schedule([&] {
    Array counts = zeros({500}, int64);
    counts.at(chosen.array) -= 3;
    EXPECT_TRUE(matches(counts, plain_sums({counts, Values(500)}, chosen, ones, -3)));
  });
  EXPECT_THAT(tried, HasSubstr("counting"));
}

TEST_P(Tallies, NarrowIntegersWrapWithoutQueueing) {
  for (const int64_t groups : {10, 50000}) {
    const Sample chosen = labels(9001, groups, true), ones{chosen.array, Values(9001, 1)};
    Array counts = zeros({groups}, uint8);
    counts.at(chosen.array) += 3;
    for (const Step& step : plan({counts}).steps())
      EXPECT_THAT(step.source, ::testing::Not(HasSubstr("_atomically(&(out")));
    Values expected =
        plain_sums({counts, Values(static_cast<std::size_t>(groups))}, chosen, ones, 3);
    for (double& count : expected) count = std::fmod(count, 256);
    EXPECT_TRUE(matches(counts, expected));
  }
}

TEST_P(Tallies, LeaveAloneWhatNoTermReaches) {
  Array sums = full({8, 2}, -0.0, float64);
  sums.at(labels(9000, 8).array, 1) += std::numeric_limits<double>::infinity();
  EXPECT_TRUE(matches(1 / sums, tabulate(16, [](int64_t at) {
                        const bool is_reached = at % 2 == 1 && at < 14;
                        return is_reached ? 0 : -std::numeric_limits<double>::infinity();
                      })));
}

SINTER_DEVICE_SUITE(SumsByLabel);

// The terms span so many powers of ten that nearly any change of order would show.
TEST_P(SumsByLabel, RepeatBitForBit) {
  const int64_t count = GetParam().is_cpu() ? 3000 : 300000;
  for (const auto& [groups, width] : {std::pair{16, 1}, {3000, 1}, {64, 12}, {5000, 24}}) {
    const Array chosen = labels(count, groups).array;
    const Array terms =
        exp(20 * sample({count, width}).array) * sample({count, width}, float32, 2).array;
    const auto totals = [&, shape = Shape{groups, width}] {
      Array sums = zeros(shape, float32);
      sums.at(concatenate({chosen, chosen})) += concatenate({terms, -terms});
      return sums.to_bytes();
    };
    EXPECT_EQ(totals(), totals()) << groups;
  }
}

TEST_P(SumsByLabel, EqualBinsAgreeWithTheirEdges) {
  for (const DType dtype : {float32, float64}) {
    for (const auto& [low, high, bins] :
         {std::tuple{0.0, 1.0, 100}, {-0.3, 0.7, 7}, {1e6, 1e6 + 3, 40}, {0.0, 1e-38, 9}}) {
      const Array edges = histogram(zeros({1}, dtype), bins, {.range = {low, high}}).edges;
      const Array endless = full({1}, std::numeric_limits<double>::infinity(), dtype);
      const Array near = concatenate({edges, nextafter(edges, endless), nextafter(edges, -endless),
                                      endless, -endless, endless - endless});
      // A bin has its lower edge and a neighbour of each edge. The last has its upper edge too.
      const Values expected =
          tabulate(bins, [last = bins - 1](int64_t bin) { return bin == last ? 4 : 3; });
      if (low == 1e6 && dtype == float32) {
        EXPECT_EQ(sum(histogram(near, bins, {.range = {low, high}}).counts).item<int>(),
                  3 * bins + 1);
      } else {
        EXPECT_TRUE(matches(histogram(near, bins, {.range = {low, high}}).counts, expected))
            << high;
      }
    }
  }
}

TEST_P(SumsByLabel, BincountOfManyLabelsWhateverTheLargest) {
  constexpr int64_t count = 70000;
  for (const int64_t largest : {9, 4093, 4094, 100000}) {
    Array all = arange(count) % 7;
    all.at(-1) = largest;
    Values expected(static_cast<std::size_t>(largest) + 1);
    for (std::size_t at = 0; at + 1 < count; ++at) ++expected[at % 7];
    expected.back() = 1;
    EXPECT_TRUE(matches(bincount(all), expected));
    EXPECT_EQ(bincount(all, {.minlength = 50}).size(), std::max<int64_t>(largest + 1, 50));
    EXPECT_THROW(bincount(all - 1), ValueError);
  }
}

TEST_P(SumsByLabel, UniqueIntegersFromAShortRange) {
  constexpr int64_t count = 30000;
  const auto check = [&]<class T>(T least) {
    const Array all = reshape((arange(count) % 3 * 5).astype(dtype_of<T>) + least, {3, -1});
    const std::vector<T> expected{least, static_cast<T>(least + 5), static_cast<T>(least + 10)};
    EXPECT_EQ(unique(all).to_vector<T>(), expected);
    EXPECT_TRUE(matches(unique_counts(all).counts, Values(3, 10000)));
    const Array inverse = unique_inverse(all).inverse_indices;
    EXPECT_EQ(inverse.shape(), all.shape());
    EXPECT_TRUE(
        matches(inverse, tabulate(count, [](int64_t at) { return static_cast<double>(at % 3); })));
  };
  check(std::int8_t{-7});
  check(std::numeric_limits<int64_t>::min());
  check(std::numeric_limits<std::uint64_t>::max() - 10);
}

TEST_P(SumsByLabel, LongSortsPassOverBitsThatDoNotVary) {
  constexpr int64_t count = 1 << 22;
  const Array spaced = (arange(count) * 5 % 256 - 100) * 4096 + 7;
  EXPECT_THAT(plan({sort(spaced)}, {}, Target::cuda(90)).explain(),
              HasSubstr("by radix on 8 bits"));
  const Array rising = (floor_divide(arange(count), count / 256) - 100) * 4096 + 7;
  EXPECT_TRUE(all(sort(spaced) == rising));
  EXPECT_TRUE(all(spaced(argsort(spaced, -1, {.descending = true})) == flip(rising)));
}

TEST(SumsByLabelOnTheCpu, TrustNothingThatTheyHaveMeasuredInTheCallersMemory) {
  const DeviceScope scope(Device::cpu());
  std::vector<int> memory(1 << 22, 1000);
  const auto wrapped = [&](int64_t count) { return wrap(memory.data(), {count}); };
  const Array inverse = unique_inverse(wrapped(1 << 16)).inverse_indices;
  const Array counts = bincount(wrapped(100)), sorted = sort(wrapped(1 << 22));
  std::ranges::fill(memory, 2000000000);
  memory.back() = -5;
  EXPECT_EQ(max(inverse).item<int>(), 0);
  EXPECT_EQ(counts(1000).item<int>(), 100);
  EXPECT_TRUE(matches(sorted(Slice{_, 2}), {-5, 2000000000}));
}

TEST_P(SumsByLabel, OneBinAsWideAsTheRange) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  const Array x = array({0.0, 3.2e38, endless, -endless, std::nan("")}).astype(float32);
  EXPECT_TRUE(matches(histogram(x, 1, {.range = {-3e38, 3e38}}).counts, {1}));
}

TEST_P(SumsByLabel, APermutationDoesNotWaitForItsKeys) {
  random::Generator generator(1);
  reset_stats();
  EXPECT_EQ(generator.permutation(1 << 22).size(), 1 << 22);
  EXPECT_EQ(stats().host_waits, 0);
}

}  // namespace
}  // namespace sinter::testing
