#include <sstream>

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

SINTER_DEVICE_SUITE(Profiles);

TEST_P(Profiles, TimeEachStepOfThePlan) {
  const Array x = sample({64, 64}).array;
  const Array y = sort(nn::softmax(matmul(x, x)), 1);
  std::ostringstream table;
  const Profile measured = profile({y}, {}, table);
  const std::vector<Step> steps = plan({y}).steps();
  ASSERT_EQ(measured.steps.size(), 3);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    EXPECT_EQ(measured.steps[i].name, steps[i].name);
    EXPECT_EQ(measured.steps[i].bytes_written, 64 * 64 * 4);
    EXPECT_GT(measured.steps[i].seconds, 0);
    EXPECT_THAT(table.str(), HasSubstr(steps[i].name));
  }
  EXPECT_EQ(measured.device, GetParam());
  EXPECT_GT(measured.bandwidth, 0);
  EXPECT_FALSE(y.is_evaluated());
}

TEST_P(Profiles, LeaveAloneWhatThePlanWouldOverwrite) {
  Sample x = sample({4096});
  Array y = std::move(x.array);
  y.at(array({1, 1, 5})) += 1;
  y = y * 2;
  const std::int64_t bytes = stats().bytes_in_use;
  std::ostringstream table;
  profile({y}, {}, table);
  EXPECT_EQ(stats().bytes_in_use, bytes);
  EXPECT_TRUE(
      matches(y, tabulate(4096, [&](auto i) { return 2 * (x[i] + 2 * (i == 1) + (i == 5)); })));
  EXPECT_TRUE(profile({y}, {}, table).steps.empty());
  EXPECT_THAT(table.str(), HasSubstr("Nothing is pending"));
}

TEST(ProfileTable, HasRatesAndShares) {
  const Profile measured{Device::cuda(0),
                         2e12,
                         {{{StepKind::gemm, "gemm", 1'000'000, 2'000'000, ""}, 3e-6},
                          {{StepKind::kernel, "exp", 900'000, 900'000, ""}, 9e-6}}};
  std::ostringstream table;
  table << measured;
  EXPECT_EQ(table.str(),
            "Profile on cuda:0, whose bandwidth is 2000 GB/s\n"
            "     step       time   share        read     written    GB/s  bandwidth\n"
            "  1. gemm     3.0 us     25%   976.6 KiB   1.907 MiB  1000.0        50%\n"
            "  2. exp      9.0 us     75%   878.9 KiB   878.9 KiB   200.0        10%\n"
            "     all     12.0 us    100%   1.812 MiB   2.766 MiB   400.0        20%\n");
}

TEST_P(Profiles, CompareFusionCountsBothWays) {
  constexpr std::int64_t bytes = 4096;
  const Array x = sample({1024}).array;
  eval(zeros({1 << 20}));
  const std::int64_t peak = stats().peak_bytes;
  std::ostringstream table;
  const auto [fused, unfused, difference] =
      compare_fusion([&] { return exp(x) * sin(x); }, {}, table);
  EXPECT_EQ(fused.launches, 1);
  EXPECT_EQ(unfused.launches, 3);
  EXPECT_EQ(fused.bytes_moved, 2 * bytes);
  EXPECT_EQ(unfused.bytes_moved, 7 * bytes);
  EXPECT_EQ(fused.peak_bytes, bytes);
  EXPECT_EQ(unfused.peak_bytes, 2 * bytes);
  EXPECT_GT(fused.seconds, 0);
  EXPECT_EQ(difference, 0);
  EXPECT_EQ(stats().peak_bytes, peak);
  EXPECT_THAT(table.str(), AllOf(HasSubstr("3.50x"), HasSubstr("largest difference: 0")));
}

TEST_P(Profiles, CompareFusionReachesAnEvalInside) {
  const Array x = sample({64}).array;
  const auto loop = [&] {
    Array y = x;
    for (int step = 0; step < 5; ++step) eval(y = log(y * 2));
    return std::vector{y, x};
  };
  std::ostringstream table;
  const FusionComparison compared = compare_fusion(loop, {}, table);
  EXPECT_EQ(compared.fused.launches, 5);
  EXPECT_EQ(compared.unfused.launches, 10);
  EXPECT_EQ(compared.largest_difference, 0);
  reset_stats();
  loop();
  EXPECT_EQ(stats().launches, 5);
}

TEST_P(Profiles, CompareFusionFindsADifference) {
  // The pipeline tells from its count of launches which way it is being run.
  const auto difference = [](const Array& if_fused, const Array& if_not) {
    const Array x = input({4});
    const auto pipeline = [&] {
      const std::int64_t before = stats().launches;
      eval(x * 2 + 1);
      return stats().launches - before == 1 ? if_fused : if_not;
    };
    std::ostringstream table;
    eval(if_fused, if_not);
    return compare_fusion(pipeline, {}, table).largest_difference;
  };
  constexpr std::int64_t large = std::int64_t{1} << 60;
  EXPECT_EQ(difference(array({1.0, HUGE_VAL, 2.0}), array({1.25, HUGE_VAL, 2.0})), 0.25);
  EXPECT_EQ(difference(array({large, -large}), array({large + 1, -large - 3})), 3);
  EXPECT_EQ(difference(array({1.0}), array({std::nan("")})), HUGE_VAL);
}

}  // namespace
}  // namespace sinter::testing
