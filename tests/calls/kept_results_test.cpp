// A call runs once, however its results are read.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/support/callers_memory.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(KeptResults);

TEST_P(KeptResults, AHeldResultIsNotComputedAgain) {
  for (const DType dtype : {float32, float16}) {
    const Array a = ones({24, 24}, dtype), w = ones({2, 24, 1}, dtype);
    eval(a, w);
    const std::pair<Array, double> cases[] = {
        {matmul(a, a), 24},
        {sort(a, 1), 1},
        {gemm_batched({a, a}, {a, a}, {}, {.beta = 0})[1], 24},
        {nn::conv(expand_dims(a, 0), w), 24}};
    for (const auto& [held, element] : cases) {
      EXPECT_EQ(max(held).item<double>(), element);
      reset_stats();
      EXPECT_EQ(min(held).item<double>(), element);
      EXPECT_EQ(stats().launches, 1) << dtype << held.shape();
    }
  }
}

TEST_P(KeptResults, BatchNormsStatisticsComeWithItsOutput) {
  const Array x = reshape(arange(24).astype(float32), {4, 2, 3}), gamma = ones({2}, float32);
  eval(x, gamma);
  const auto [y, centre, inv_std] = nn::batch_norm(x, gamma, gamma, {.eps = 0});
  eval(nn::relu(y));
  reset_stats();
  EXPECT_TRUE(matches(centre, {10, 13}, 1e-6));
  EXPECT_TRUE(matches(inv_std, Values(2, 1 / std::sqrt(45 + 2.0 / 3)), 1e-6));
  EXPECT_EQ(stats().launches, 0);
}

TEST_P(KeptResults, AWriteToACopyLeavesThemAsTheyWere) {
  const Sample x = sample({8, 8});
  const Array product = matmul(x.array, eye(8, float32));
  Array written = product;
  written.at(0) = 5;
  EXPECT_TRUE(matches(written, tabulate(64, [&](auto i) { return i < 8 ? 5 : x[i]; })));
  EXPECT_TRUE(matches(product, x.host));
}

TEST_P(KeptResults, GiveWayWhereThereIsNoRoom) {
  const Array a = ones({512, 2}, float32), b = ones({2, 512}, float32);
  eval(a, b);
  const Array product = matmul(a, b), roots = sqrt(product + 2 * product);
  set_memory_limit(memory_usage().in_use + 1500 * 1024);
  EXPECT_NO_THROW(eval(roots));
  set_memory_limit(std::nullopt);
  EXPECT_FALSE(product.is_evaluated());
  EXPECT_TRUE(matches(roots(0, 0), {std::sqrt(6)}, 1e-6));
}

TEST_P(KeptResults, AListRunsOnceForAllThatGoToTheCallersMemory) {
  const Array a = ones({8, 8}, float32);
  eval(a);
  const std::vector all(20, a), products = gemm_batched(all, all, {}, {.beta = 0});
  const CallersFloats memory(Values(64), GetParam());
  reset_stats();
  for (const Array& product : products) eval_into(product, memory.data());
  EXPECT_EQ(stats().launches, 1 + 20);
  EXPECT_EQ(memory.values(), Values(64, 8));
}

TEST_P(KeptResults, ThoseThatNobodyReadsHaveMemoryBesideTheCallers) {
  const Array x = from_host(std::vector<float>{1, 2, 3, 4}, {2, 2}), gamma = ones({2}, float32);
  eval(gamma);
  const Array y = nn::batch_norm(x, gamma, gamma, {.eps = 0}).y;
  const CallersFloats memory(Values(4), GetParam());
  eval_into(y, memory.data());
  EXPECT_THAT(memory.values(), ::testing::Pointwise(::testing::DoubleNear(1e-5), {0, 0, 2, 2}));
  EXPECT_TRUE(matches(x, {1, 2, 3, 4}));
}

TEST(KeptResultsPlan, LeavesWhatFusesWithItsReaders) {
  const Array a = input({64, 64}), bias = input({64});
  const Array product = matmul(a, a);
  EXPECT_EQ(plan({product + bias}, {}, Target::cuda(90)).steps().size(), 1);
  const nn::BatchNormResult norm = nn::batch_norm(input({8, 64, 100}), bias, bias);
  const auto steps =
      plan({nn::relu(norm.y)}, {.decompose_batch_norm = true}, Target::cuda(90)).steps();
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].bytes_written, (8 * 64 * 100 + 2 * 64) * 4);
}

TEST(KeptResultsPlan, KeepsAHeldSumOfFusedProductsInTheirPlace) {
  const Array x = input({9, 100'000, 3}), weights = input({9, 3, 16});
  Array total = zeros({100'000, 16}, float32);
  for (int tap = 0; tap < 9; ++tap) total += matmul(x(tap), weights(tap));
  const auto steps = plan({nn::relu(total)}, {}, Target::cuda(90)).steps();
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].bytes_written, 2 * total.size() * 4);
}

}  // namespace
}  // namespace sinter::testing
