// Each kind of schedule that a kernel could be given, whichever the cost model would choose, at
// sizes that leave partial chunks, batches and blocks.
#include <algorithm>
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "backend/api/devices.hpp"
#include "tests/emulator/with_every_schedule.hpp"
#include "tests/support/lines.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::AllOf;
using ::testing::HasSubstr;

class EverySchedule : public WithEverySchedule {
 protected:
  bool tried_clusters_if_any() const {
    return backend::backend_for(default_device()).hardware().largest_cluster() == 1 ||
           tried.find("clusters of") != std::string::npos;
  }

  void check_statistics(const Shape& shape, DType dtype = float32) {
    SCOPED_TRACE(to_string(shape));
    const Sample x = sample(shape, dtype);
    const Values sums = reduce_lines(x, plain::sum), variances = reduce_lines(x, plain::variance);
    const Values least = reduce_lines(x, plain::min), places = reduce_lines(x, plain::argmax);
    with_every_schedule([&] {
      const std::vector got{sum(x.array, 1), var(x.array, 1), min(x.array, 1), argmax(x.array, 1)};
      eval(got);
      EXPECT_TRUE(matches(got[0], sums, tolerance(dtype)));
      EXPECT_TRUE(matches(got[1], variances, tolerance(dtype)));
      EXPECT_TRUE(matches(got[2], least));
      EXPECT_TRUE(matches(got[3], places));
    });
  }

  void check_softmax(const Shape& shape, DType dtype = float32) {
    SCOPED_TRACE(to_string(shape));
    const Sample x = sample(shape, dtype);
    const auto length = static_cast<double>(shape[1]);
    const Values expected = map_lines(x, [&](Values line) {
      line = plain::softmax(line);
      for (double& share : line) share *= length;
      return line;
    });
    with_every_schedule([&] {
      const Array y = (nn::softmax(x.array.astype(result_type(dtype, float32)), 1) * length);
      EXPECT_TRUE(matches(y.astype(dtype), expected, tolerance(dtype)));
    });
  }

  void check_scans(const Shape& shape, DType dtype = float32) {
    SCOPED_TRACE(to_string(shape));
    const Sample x = sample(shape, dtype);
    const Values running = map_lines(x, plain::cumsum);
    const Values drawdowns = reduce_lines(x, plain::drawdown);
    with_every_schedule([&] {
      const Array level = cumsum(x.array, 1);
      const Array drawdown = max(cummax(level, 1) - level, 1);
      eval(level, drawdown);
      EXPECT_TRUE(matches(level, running));
      EXPECT_TRUE(matches(drawdown, drawdowns));
    });
  }

  void check_scan_and_second_sweep(const Shape& shape) {
    SCOPED_TRACE(to_string(shape));
    const Sample x = sample(shape);
    const Values expected = map_lines(x, [](const Values& line) {
      Values levels = plain::cumsum(line);
      for (const double top = std::ranges::max(levels); double& level : levels) level -= top;
      return levels;
    });
    with_every_schedule([&] {
      const Array level = cumsum(x.array, 1);
      EXPECT_TRUE(matches(level - max(level, 1, {.keepdims = true}), expected));
    });
  }

  static double tolerance(DType dtype) { return itemsize(dtype) == 2 ? 1e-2 : 1e-5; }
};

SINTER_RESCHEDULED_SUITE(EverySchedule);

TEST_P(EverySchedule, ShortRows) {
  check_statistics({1403, 3, 1}, float64);
  check_softmax({2503, 2, 1}, float16);
  check_softmax({777, 10, 1});
  check_softmax({131, 33, 1}, float16);
  check_scans({301, 17, 1});
  EXPECT_THAT(tried, HasSubstr("rows staged"));
}

TEST_P(EverySchedule, MisalignedRows) {
  check_statistics({9, 1001, 1}, bfloat16);
  check_softmax({7, 1027, 1});
  check_scans({5, 1026, 1});
  EXPECT_THAT(tried, HasSubstr("peeled"));
}

TEST_P(EverySchedule, LongRows) {
  check_statistics({2, 20001, 1});
  check_softmax({2, 33001, 1});
  check_softmax({2, 16384, 1}, float64);
  EXPECT_THAT(tried, AllOf(HasSubstr("split"), HasSubstr("rows read again")));
  EXPECT_TRUE(tried_clusters_if_any());
}

TEST_P(EverySchedule, Columns) {
  check_statistics({2, 701, 36});
  check_statistics({1, 301, 131}, float16);
  check_statistics({1, 9001, 3});
  EXPECT_THAT(tried, AllOf(HasSubstr("spread"), HasSubstr("split")));
}

TEST_P(EverySchedule, ColumnsWithSeveralSweeps) {
  check_softmax({1, 1031, 36});
  check_softmax({2, 35, 133}, float16);
  EXPECT_TRUE(tried_clusters_if_any());
}

TEST_P(EverySchedule, RowsAndColumnsInOnePass) {
  for (const auto& [rows, width, dtype] : {std::tuple{67, 1280, float32},
                                           {523, 131, float64},
                                           {259, 392, bfloat16},
                                           {2111, 100, float32},
                                           {4301, 13, float64}}) {
    const Sample x = sample({rows, width, 1}, dtype);
    const Values across = reduce_lines(x, plain::sum);
    const Values down = reduce_lines({reshape(x.array, {1, rows, width}), x.host}, plain::sum);
    with_every_schedule([&] {
      const Array wide = x.array.astype(result_type(x.array.dtype(), float32));
      const std::vector got{sum(wide, {1, 2}), sum(wide, 0)};
      eval(got);
      EXPECT_TRUE(matches(got[0], across));
      EXPECT_TRUE(matches(got[1], down));
    });
    EXPECT_THAT(std::exchange(tried, {}), HasSubstr("keeping subtotals"));
  }
}

TEST_P(EverySchedule, BackwardsAfterAPassOverTheSameArray) {
  const Sample x = sample({1, 1211, 131});  // More than two multiprocessors' share of the cache.
  const Values least = reduce_lines(x, plain::min);
  const Values expected =
      tabulate(x.array.size(), [&](auto at) { return x[at] - least[std::size_t(at % 131)]; });
  with_every_schedule([&] {
    const Array above = x.array - min(x.array, 1);
    eval(above, {.fuse = false});
    EXPECT_TRUE(matches(above, expected));
  });
  EXPECT_THAT(tried, HasSubstr("backwards"));
}

// Their batches are added in 32 bits.
TEST_P(EverySchedule, SumsOfNarrowIntegers) {
  constexpr std::int64_t length = 70001;
  const Array low = full({length}, -32768, int16), high = full({length}, 65535, uint16);
  eval(low, high);
  with_every_schedule([&] {
    const std::vector got{sum(low), sum(low.astype(uint64)), sum(low < 0), sum(low.astype(uint16))};
    eval(got);
    EXPECT_EQ(got[0].item<std::int64_t>(), -32768 * length);
    EXPECT_EQ(got[1].item<std::uint64_t>(), static_cast<std::uint64_t>(-32768 * length));
    EXPECT_EQ(got[2].item<std::int64_t>(), length);
    EXPECT_EQ(got[3].item<std::int64_t>(), 32768 * length);
    EXPECT_EQ(sum(high).item<std::int64_t>(), 65535 * length);
  });
}

TEST_P(EverySchedule, GatheredRowsThatAreSummed) {
  const Sample table = sample({53, 100});
  const Values expected = tabulate(31 * 100, [&](std::int64_t at) {
    double total = 0;
    for (std::int64_t k = 0; k < 40; ++k) total += table[(at / 100 * 40 + k) % 53 * 100 + at % 100];
    return total;
  });
  const Array picks = reshape(arange(31 * 40) % 53, {31, 40});
  eval(picks);
  with_every_schedule([&] { EXPECT_TRUE(matches(sum(table.array(picks), 1), expected)); });
}

TEST_P(EverySchedule, LongScans) {
  check_scans({2, 20001, 1});
  check_scans({1, 1201, 12}, float64);
  check_scans({1, 300, 131});
  check_scans({1, 9001, 3});
  EXPECT_THAT(tried, HasSubstr("chains"));
}

TEST_P(EverySchedule, ScansThatASecondSweepUses) {
  check_scan_and_second_sweep({3, 2051, 1});
  check_scan_and_second_sweep({1, 301, 36});
  EXPECT_THAT(tried, AllOf(HasSubstr("rows held"), HasSubstr("rows read again")));
}

// Positions are arguments, named by numbers as the sweeps' variables are.
TEST_P(EverySchedule, PositionsThatASecondSweepUses) {
  const Sample x = sample({2, 20001, 1}, float16);
  const Values expected = map_lines(x, [](Values line) {
    for (const double place = plain::argmax(line); double& element : line) element += place;
    return line;
  });
  with_every_schedule(
      [&] { EXPECT_TRUE(matches(x.array + argmax(x.array, 1, {.keepdims = true}), expected)); });
  EXPECT_THAT(tried, HasSubstr("rows read again"));
}

TEST_P(EverySchedule, ChainsOfOverAThousandBlocks) {
  const Sample x = sample({1, 1100 * 32 + 5, 1});
  rescheduler() = [](const auto&... /*ignored*/) {
    return GpuSchedule{.row_threads = 32,
                       .hold_rows = true,
                       .splits = 1101,
                       .sharing = passes::Sharing::decoupled_lookback};
  };
  EXPECT_TRUE(matches(cumsum(x.array, 1), map_lines(x, plain::cumsum)));
}

// Each warp looks back at a level of the tree, and here most have none.
TEST_P(EverySchedule, ChainsOfTheLargestBlocks) {
  const Sample x = sample({1, 5 * 1024, 1});
  rescheduler() = [](const auto&... /*ignored*/) {
    return GpuSchedule{.row_threads = 1024,
                       .hold_rows = true,
                       .splits = 5,
                       .sharing = passes::Sharing::decoupled_lookback};
  };
  EXPECT_TRUE(matches(cumsum(x.array, 1), map_lines(x, plain::cumsum)));
}

// The threads beyond the last row are left with the identity, which is no index.
TEST_P(EverySchedule, ReductionsUsedAsIndices) {
  const Sample table = sample({64}, float32, 2);
  for (const Shape& shape : {Shape{301, 40, 1}, Shape{1, 5, 40}}) {
    const Sample x = sample(shape, int64);
    const Values expected = reduce_lines(x, [&](const Values& line) {
      return table[static_cast<std::int64_t>(plain::min(line)) + 32];
    });
    with_every_schedule([&] { EXPECT_TRUE(matches(table.array(min(x.array + 32, 1)), expected)); });
    EXPECT_THROW(table.array(min(x.array + 128, 1)).to_vector<float>(), IndexError);
  }
}

TEST_P(EverySchedule, SumsOfExponentials) {
  for (const Shape& shape : {Shape{2, 9001, 1}, Shape{1, 1001, 12}}) {
    Sample x = sample(shape);
    std::fill_n(x.host.begin(), 5000, -std::numeric_limits<double>::infinity());
    x.array = from_host(x.host, shape).astype(float32);
    eval(x.array);
    const Values expected = reduce_lines(x, plain::logsumexp);
    with_every_schedule([&] { EXPECT_TRUE(matches(nn::logsumexp(x.array, 1), expected, 1e-6)); });
    EXPECT_THAT(plan({nn::logsumexp(x.array, 1)}).explain(), HasSubstr("1 sweep"));
  }
}

TEST_P(EverySchedule, BroadcastsOverOddWidths) {
  for (const auto& [rows, width] : {std::pair{1501, 3}, {31, 263}}) {
    const Sample x = sample({rows, width}, float16), bias = sample({width}, float16, 2);
    const Values expected = tabulate(x.array.size(), [&, n = width](auto at) {
      return x[at] + bias[at % n] + static_cast<double>(at / n % 2);
    });
    with_every_schedule([&, m = rows] {
      EXPECT_TRUE(
          matches(x.array + bias.array + (arange(m) % 2).astype(float16)(_, newaxis), expected));
    });
  }
  EXPECT_THAT(tried, AllOf(HasSubstr("flat"), HasSubstr("peeled"), HasSubstr("spread")));
}

TEST_P(EverySchedule, Transposes) {
  for (const DType dtype : {float16, float32, float64}) {
    for (const Shape& shape : {Shape{2, 72, 136}, Shape{1, 67, 131}, Shape{1, 3, 1500}}) {
      const std::int64_t rows = shape[1], columns = shape[2];
      const Sample a = sample(shape, dtype), b = sample({shape[0], columns, rows}, dtype, 2);
      const Values expected = tabulate(a.array.size(), [&](std::int64_t at) {
        return a[at] +
               b[(at / (rows * columns) * columns + at % columns) * rows + at / columns % rows];
      });
      with_every_schedule(
          [&] { EXPECT_TRUE(matches(a.array + swapaxes(b.array, 1, 2), expected)); });
    }
  }
  EXPECT_THAT(tried, HasSubstr("transposed in shared memory"));
}

TEST_P(EverySchedule, Stencil) {
  for (const std::int64_t width : {136, 131}) {
    const Sample u = sample({37, width});
    const Values expected = tabulate(u.array.size(), [&](std::int64_t at) {
      const bool inside = at / width % 36 != 0 && at % width % (width - 1) != 0;
      return inside ? u[at - width] + u[at + width] + u[at - 1] + u[at + 1] : u[at];
    });
    with_every_schedule([&] {
      const Slice in{1, -1}, low{_, -2}, high{2, _};
      Array next = u.array;
      next.at(in, in) = u.array(low, in) + u.array(high, in) + u.array(in, low) + u.array(in, high);
      EXPECT_TRUE(matches(next, expected));
    });
  }
  EXPECT_THAT(tried, HasSubstr("tiles of"));
}

TEST_P(EverySchedule, NestedReductions) {
  const Sample points = sample({1031, 8}), centres = sample({67, 8}, float32, 2);
  const Values nearest = plain::nearest_centres(points, centres);
  with_every_schedule([&] {
    EXPECT_TRUE(
        matches(argmin(sum(square(points.array(_, newaxis) - centres.array), -1), 1), nearest));
  });
  const Sample bodies = sample({203, 3});
  const Values pulls = plain::pulls(bodies);
  with_every_schedule([&] {
    const Array gap = bodies.array - bodies.array(_, newaxis);
    const Array strength = pow(sum(gap * gap, -1, {.keepdims = true}) + 1, -1.5);
    EXPECT_TRUE(matches(sum(gap * strength, 1), pulls, 1e-4));
  });
  EXPECT_THAT(tried, HasSubstr("small operands staged"));
}

}  // namespace
}  // namespace sinter::testing
