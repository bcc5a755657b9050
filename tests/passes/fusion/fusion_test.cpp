#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::HasSubstr;

Array softmax_by_hand(const Array& x, int axis) {
  const Array e = exp(x - max(x, axis, {.keepdims = true}));
  return e / sum(e, axis, {.keepdims = true});
}

Array layer_norm_by_hand(const Array& x, const Array& gamma, const Array& beta) {
  const Array centred = x - mean(x, -1, {.keepdims = true});
  const Array variance = mean(centred * centred, -1, {.keepdims = true});
  return centred / sqrt(variance + 1e-5) * gamma + beta;
}

Plan gpu_plan(const std::vector<Array>& arrays, const Options& options = {}) {
  return plan(arrays, options, Target::cuda(90));
}

TEST(Fusion, ChainIsOneKernelThatMovesEachArrayOnce) {
  const Array a = input({1000}), b = input({1000}), c = input({1000});
  const Array y = tanh(a * b + c) * exp(-a) + sqrt(abs(b - c)) * 0.5;
  ASSERT_EQ(step_count({y}), 1);
  const Step step = gpu_plan({y}).steps()[0];
  EXPECT_EQ(step.kind, StepKind::kernel);
  EXPECT_EQ(step.bytes_read, 12000);
  EXPECT_EQ(step.bytes_written, 4000);
  EXPECT_EQ(step_count({y}, {.fuse = false}), 11);
}

TEST(Fusion, RunsThroughBroadcastsAndViews) {
  const Array x = input({2048, 1024}), row = input({2048}), column = input({1024, 1});
  EXPECT_EQ(step_count({transpose(exp(x)) * tanh(row) + sqrt(column)}), 1);
  EXPECT_EQ(step_count({reshape(transpose(x + 1), {512, -1}) * 2}), 1);
  EXPECT_EQ(step_count({flip(reshape(x * x, {-1}), 0) + 1}), 1);
  const Array square = exp(input({1024, 1024}));
  EXPECT_EQ(step_count({square + transpose(square)}), 1);
}

TEST(Fusion, OutputsThatShareInputsAreOneKernel) {
  const Array p = input({5000}), g = input({5000}), m = input({5000}), v = input({5000});
  const Array m1 = 0.9 * m + 0.1 * g;
  const Array v1 = 0.999 * v + 0.001 * g * g;
  const Array p1 = p - 0.01 * m1 / (sqrt(v1) + 1e-8);
  ASSERT_EQ(step_count({p1, m1, v1}), 1);
  EXPECT_EQ(gpu_plan({p1, m1, v1}).steps()[0].bytes_read, 4 * 20000);
  EXPECT_EQ(step_count({p + 1, p * g, reshape(g, {50, 100}) > 0}), 1);
  const Array range = arange(100);
  EXPECT_EQ(step_count({range + 1, range * 2}), 1);
}

TEST(Fusion, ReductionTakesItsProducersAndConsumers) {
  for (const Shape& shape : {Shape{300, 200}, Shape{3, 1 << 20}, Shape{1 << 20, 3}}) {
    const Array x = input(shape), y = input(shape);
    for (const Axes& axes : {Axes(0), Axes(1), Axes(all_axes)}) {
      EXPECT_EQ(step_count({sqrt(sum(square(x - y), axes)) + 1}), 1) << shape;
      EXPECT_EQ(step_count({mean(x, axes), var(x, axes), min(x, axes), argmax(x, axes)}), 1)
          << shape;
      const Array h = x + y;
      EXPECT_EQ(step_count({h, sum(h, axes)}), 1) << shape;
    }
  }
}

TEST(Fusion, SoftmaxAndLayerNormAreOneKernel) {
  for (const Shape& shape :
       {Shape{64, 10}, Shape{1024, 4096}, Shape{4, 8, 1001}, Shape{2, 100000}}) {
    const Array x = input(shape);
    const Array gamma = input({x.shape(-1)}), beta = input({x.shape(-1)});
    EXPECT_EQ(step_count({softmax_by_hand(x, -1)}), 1) << shape;
    EXPECT_EQ(step_count({softmax_by_hand(x, 0)}), 1) << shape;
    EXPECT_EQ(step_count({layer_norm_by_hand(x, gamma, beta)}), 1) << shape;
    const Array h = x + 1;
    EXPECT_EQ(step_count({h, nn::layer_norm(h, gamma, beta)}), 1) << shape;
  }
}

TEST(Fusion, GroupNormFusesAcrossItsReshapes) {
  const Array x = input({8, 32, 6, 6}), gamma = input({32, 1, 1});
  const Array groups = reshape(x, {8, 4, -1});
  const Array y = reshape(groups - mean(groups, 2, {.keepdims = true}), x.shape()) * gamma;
  ASSERT_EQ(step_count({y}), 1);
  EXPECT_THAT(gpu_plan({y}).steps()[0].source, ::testing::Not(HasSubstr("= floor_divide(v")));
}

TEST(Fusion, RowsThatDependOnOtherRowsAreSeparateKernels) {
  const Array x = input({64, 64});
  const Array y = x - sum(x, 1);
  EXPECT_EQ(step_count({y}), 2);
  EXPECT_THAT(gpu_plan({y}).explain(), HasSubstr("needs elements that other threads compute"));
}

TEST(Fusion, WholeArrayReductionIsComputedOnce) {
  const Array x = input({1 << 20});
  const Plan made = gpu_plan({x / max(x)});
  ASSERT_EQ(made.steps().size(), 2);
  EXPECT_EQ(made.steps()[0].bytes_written, 4);
  EXPECT_THAT(made.explain(), HasSubstr("split over the whole device"));
}

TEST(Fusion, WhatFollowsFromAReductionIsComputedOnceARow) {
  const Array x = input({100000, 64});
  const Plan made = gpu_plan({x / sqrt(var(x, 0) + 1e-5)});
  ASSERT_EQ(made.steps().size(), 2);
  EXPECT_THAT(made.steps()[0].name, HasSubstr("sqrt"));
}

TEST(Fusion, NeverMergesAroundALibraryCall) {
  const Array h = exp(input({32, 32}));
  const Array y = matmul(h, h) * h;
  const auto steps = gpu_plan({y}).steps();
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[1].kind, StepKind::gemm);
}

TEST(Fusion, CostlyValueIsNotRecomputedForEachBroadcastElement) {
  const Array row = input({4096}), x = input({4096, 4096});
  EXPECT_EQ(step_count({x * pow(sin(row), cos(row))}), 2);
}

std::int64_t bytes_written_on_a_gpu(const std::vector<Array>& arrays) {
  std::int64_t bytes = 0;
  for (const Step& step : plan(arrays, {}, Target::cuda(90)).steps()) bytes += step.bytes_written;
  return bytes;
}

TEST(Fusion, GapsBetweenAllPairsAreNotStoredForManyUses) {
  const Array x = input({4096, 2}), gaps = expand_dims(x, 0) - expand_dims(x, 1);
  const Array apart = norm(gaps, {.axes = -1}), near = (apart < 0.1).astype(float32);
  const Array push = sum(where(expand_dims(apart < 0.02, -1), gaps, 0), 1);
  EXPECT_LT(bytes_written_on_a_gpu({matmul(near, x) / sum(near, 1, {.keepdims = true}) - push}),
            apart.size());
}

TEST(Fusion, DistancesAreNotStoredForAWriteToTheirDiagonal) {
  const Array x = input({4096, 3}), gaps = expand_dims(x, 0) - expand_dims(x, 1);
  Array squares = sum(gaps * gaps, -1);
  fill_diagonal(squares, INFINITY);
  EXPECT_LT(bytes_written_on_a_gpu({sum(gaps / expand_dims(squares, -1), 1)}), squares.size());
}

TEST(Fusion, AKernelOverAllPairsDoesNotRepeatCostlyWorkOnASmallArray) {
  const Array points = input({1 << 20, 1, 16}), spreads = input({16, 16});
  const auto steps = plan({sum(points / spreads + log(spreads), -1)}, {}, Target::cuda(90)).steps();
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].bytes_written, 16 * 16 * 4);
}

TEST(Fusion, WeightsOfAllPairsAreNotStoredForAProduct) {
  for (const auto& [dimensions, columns] : {std::pair(8, 8), {12, 12}, {2, 70}}) {
    const Array x = input({50'000, dimensions});
    const Array weights = exp(-sum(square(expand_dims(x, 1) - x), -1));
    EXPECT_LT(bytes_written_on_a_gpu({matmul(weights, input({50'000, columns}))}), 100 << 20)
        << dimensions;
  }
}

TEST(Fusion, UnfusedIsOneKernelForEachOperation) {
  const Array x = input({64, 100}), whole = input({64, 100}, int32);
  const Options unfused{.fuse = false};
  EXPECT_EQ(step_count({softmax_by_hand(x, 1)}, unfused), 5);
  EXPECT_EQ(step_count({x + 1, x * 2}, unfused), 2);
  EXPECT_EQ(step_count({transpose(x + 1) * 2}, unfused), 2);
  for (const Array& one : {x + whole, mean(whole, 0), stddev(x, 1), clip(x, 0, 1), pow(x, -1.5),
                           nn::softmax(x), eye(5), linspace(0, 1, 9)}) {
    EXPECT_EQ(step_count({one}, unfused), 1) << to_dot({one});
  }
}

TEST(Simplify, RemovesWhatChangesNoBit) {
  const Array x = input({4, 5});
  for (const Array& same : {-(-x), transpose(transpose(x)), x.astype(float64).astype(float32),
                            reshape(reshape(x, {20}), {4, 5}), maximum(x, x), flip(flip(x))}) {
    EXPECT_EQ(step_count({same}), 0) << to_dot({same});
  }
}

TEST(Simplify, KeepsWhatRoundsOrPropagatesNaN) {
  const Array x = input({4, 5});
  for (const Array& other : {x * 0, x - x, x + 0, x.astype(float16).astype(float32), x / x}) {
    EXPECT_EQ(step_count({other}), 1) << to_dot({other});
  }
}

TEST(MergeCommon, ComputesEqualExpressionsOnce) {
  const Array x = input({8, 8});
  EXPECT_EQ(step_count({matmul(x * 2, x) + matmul(x * 2, x)}), 3);
  EXPECT_EQ(step_count({matmul(x * 0.0, x) * matmul(x * -0.0, x)}), 4);
}

}  // namespace
}  // namespace sinter::testing
