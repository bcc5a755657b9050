#include <thread>

#include <gmock/gmock.h>

#include "graph/walk.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Eval);

TEST_P(Eval, BuildingAndPlanningRunNothing) {
  const Array x = sample({100}).array;
  reset_stats();
  const Array y = exp(x) + 1;
  EXPECT_EQ(plan({y}).steps().size(), 1);
  EXPECT_FALSE(y.is_evaluated());
  EXPECT_EQ(stats().launches + stats().compilations, 0);
  eval(y, y);
  eval(y);
  EXPECT_TRUE(y.is_evaluated());
  EXPECT_EQ(stats().launches, 1);
}

TEST_P(Eval, ViewOfAnEvaluatedArrayCostsNothing) {
  const Array x = sample({30, 40}).array;
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(transpose(x), reshape(x, {4, -1}), broadcast_to(x, {9, 30, 40}), flip(x, 0));
  EXPECT_EQ(stats().launches, 0);
  EXPECT_EQ(stats().peak_bytes, before);
}

TEST_P(Eval, ChangingANumberDoesNotRecompile) {
  const Sample x = sample({64}, float64);
  reset_stats();
  for (int i = 0; i < 1000; ++i) {
    ASSERT_TRUE(
        matches(x.array * (0.01 * i), tabulate(64, [&](auto at) { return x[at] * (0.01 * i); })));
  }
  EXPECT_LE(stats().compilations + stats().disk_hits, 1);
  EXPECT_LE(stats().plan_misses, 1);
}

TEST_P(Eval, AMillionOperationsDeep) {
  const auto count_up = [] {
    Array x = zeros({4});
    for (int i = 0; i < 1000000; ++i) x = x + 1;
    return x;
  };
  count_up();
  reset_stats();
  EXPECT_TRUE(matches(count_up(), Values(4, 1e6)));
  EXPECT_LE(stats().compilations + stats().disk_hits, 3);
}

TEST_P(Eval, StateThatIsNeverEvaluatedStaysBounded) {
  const Array x = ones({256}, float32);
  Array state = zeros({256}, float32);
  std::size_t largest_graph = 0;
  for (int step = 1; step <= 500; ++step) {
    state = state + x;
    const Array y = state * 2;
    if (step > 100) largest_graph = std::max(largest_graph, graph::Walk({&y, 1}).visits().size());
    eval(y);
    if (step == 100) reset_stats();
  }
  EXPECT_LT(largest_graph, 16);
  EXPECT_EQ(stats().plan_misses, 0);
  EXPECT_LE(stats().peak_bytes, stats().bytes_in_use + 4096);
  EXPECT_TRUE(matches(state, Values(256, 500)));
}

TEST_P(Eval, OverwritesOnlyInputsThatNobodyHolds) {
  Sample x = sample({50, 200});
  Array y = std::move(x.array) * 2;
  x.array = {};
  reset_stats();
  eval(y);
  EXPECT_EQ(stats().peak_bytes, stats().bytes_in_use);

  const Array pending = y + 1, view = transpose(y);
  eval(view);
  y = y * 0;
  eval(y);
  EXPECT_TRUE(matches(pending, tabulate(10000, [&](auto i) { return 2 * x[i] + 1; })));
  EXPECT_TRUE(matches(transpose(view), tabulate(10000, [&](auto i) { return 2 * x[i]; })));
}

TEST_P(Eval, OneResultMayOverwriteWhatAnotherReads) {
  std::vector<Array> results;
  {
    const Array x = array({-1.0, 2.0});
    results = {maximum(x, 0), x * 3, x.astype(float32).astype(float64)};
  }
  eval(results);
  EXPECT_TRUE(matches(results[0], {0, 2}));
  EXPECT_TRUE(matches(results[1], {-3, 6}));
  EXPECT_TRUE(matches(results[2], {-1, 2}));
}

TEST_P(Eval, ThreadsShareArrays) {
  const Sample x = sample({40, 50}, float64);
  const Array shared = x.array * 3;
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int t = 0; t < 6; ++t) {
    threads.emplace_back([&, t] {
      for (int round = 0; round < 20; ++round) {
        EXPECT_TRUE(matches(shared + t, tabulate(2000, [&](auto i) { return 3 * x[i] + t; })));
      }
    });
  }
}

TEST_P(Eval, FastMathStaysClose) {
  const Sample x = sample({1000});
  const Array y = exp(x.array) * x.array + 1;
  eval(y, {.fast_math = true});
  EXPECT_TRUE(matches(y, tabulate(1000, [&](auto i) { return std::exp(x[i]) * x[i] + 1; }), 1e-5));
}

TEST(DeviceNames, AreReadAsTheyArePrinted) {
  EXPECT_EQ(Device::named("cpu"), Device::cpu());
  EXPECT_EQ(Device::named("cuda"), Device::cuda(0));
  EXPECT_EQ(Device::named("cuda:12"), Device::cuda(12));
  for (const char* wrong : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0"})
    EXPECT_FALSE(Device::named(wrong)) << wrong;
}

TEST_P(Eval, MovesBetweenDevicesAndRefusesToMixThem) {
  const Sample x = sample({3, 4});
  const Array on_host = transpose(x.array + 1).to(Device::cpu());
  EXPECT_EQ(on_host.device(), Device::cpu());
  EXPECT_TRUE(
      matches(transpose(on_host.to(GetParam())), tabulate(12, [&](auto i) { return x[i] + 1; })));
  if (GetParam().is_cuda()) {
    EXPECT_THROW(transpose(on_host) + x.array, DeviceError);
  }
  EXPECT_THROW(x.array.to(Device::cuda(99)), DeviceError);
}

}  // namespace
}  // namespace sinter::testing
