// Pooling and its gradients, against plain loops.
#include <cmath>
#include <string>

#include "tests/support/layers.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Poolings);

// The image has its channels first, whatever the format.
struct Problem {
  Tensor x;
  Shape window;
  nn::PoolOptions options = {};
  Format format = {};

  nn::PoolOptions call_options() const { return format.applied_to(options); }

  std::string name() const {
    return (::testing::Message() << format.dtype << ' ' << x.shape << " in windows of " << window
                                 << (format.channels_last ? ", channels last" : ""))
        .GetString();
  }
};

void expect_max(const Problem& problem) {
  SCOPED_TRACE(problem.name());
  const auto& [x, window, options, format] = problem;
  const Array y = nn::max_pool(format.upload(x), window, problem.call_options());
  EXPECT_TRUE(format.holds(y, plain::max_pool(x, window, options), 0));
}

void expect_max_backward(const Problem& problem) {
  SCOPED_TRACE(problem.name());
  const auto& [x, window, options, format] = problem;
  const Tensor dy = Tensor::random(plain::max_pool(x, window, options).shape, 2);
  const Array dx =
      nn::max_pool_backward(format.upload(dy), format.upload(x), window, problem.call_options());
  EXPECT_TRUE(format.holds(dx, plain::max_pool_backward(dy, x, window, options)));
}

void expect_average_both_ways(const Problem& problem) {
  SCOPED_TRACE(problem.name());
  const auto& [x, window, options, format] = problem;
  const Tensor expected = plain::avg_pool(x, window, options);
  const Tensor dy = Tensor::random(expected.shape, 2);
  const Array y = nn::avg_pool(format.upload(x), window, problem.call_options());
  const Array dx =
      nn::avg_pool_backward(format.upload(dy), format.upload(x), window, problem.call_options());
  EXPECT_TRUE(format.holds(y, expected));
  EXPECT_TRUE(format.holds(dx, plain::avg_pool_backward(dy, x, window, options)));
}

void expect_right(const Problem& problem) {
  expect_max(problem);
  expect_max_backward(problem);
  expect_average_both_ways(problem);
}

constexpr Format channels_last{.channels_last = true};

Tensor image(const Shape& shape) { return Tensor::random(shape, 1); }

// Windows that overlap each other and the padding.
Problem ordinary(Format format = {}) {
  return {image({2, 8, 9, 8}), 3, {.stride = 2, .padding = 1}, format};
}

// `ordinary`, with each element put through `change`.
template <class Change>
Problem changed(Format format, Change change) {
  Problem problem = ordinary(format);
  for (double& value : problem.x.values) value = change(value);
  return problem;
}

TEST_P(Poolings, OneSpatialAxis) {
  expect_right({image({2, 3, 14}), 4, {.stride = 3, .padding = 2}});
}

TEST_P(Poolings, TwoSpatialAxes) {
  expect_right(ordinary());
  expect_right(ordinary(channels_last));
}

TEST_P(Poolings, ThreeSpatialAxes) {
  const nn::PoolOptions each_axis{.stride = {1, 2, 3}, .padding = {1, 0, 1}};
  expect_right({image({2, 3, 4, 7, 6}), {2, 3, 2}, each_axis});
  expect_right({image({2, 3, 4, 7, 6}), {2, 3, 2}, each_axis, channels_last});
}

TEST_P(Poolings, StrideIsTheWindowByDefault) { expect_right({image({2, 3, 7, 8}), {2, 3}}); }

TEST_P(Poolings, AverageNeedNotCountThePadding) {
  for (const Format& format : {Format{}, channels_last}) {
    Problem problem = ordinary(format);
    problem.options.count_padding = false;
    expect_average_both_ways(problem);
  }
}

TEST_P(Poolings, Float16) { expect_right(ordinary({float16, true})); }

TEST_P(Poolings, Bfloat16) { expect_right(ordinary({bfloat16})); }

TEST_P(Poolings, Float64) { expect_right(ordinary({float64})); }

TEST_P(Poolings, TransposedOperands) { expect_right(ordinary({.storage = Storage::transposed})); }

TEST_P(Poolings, OperandsThatAreNotAligned) {
  expect_right(ordinary({float16, true, Storage::offset}));
}

TEST_P(Poolings, PendingOperands) { expect_right(ordinary({.storage = Storage::pending})); }

TEST_P(Poolings, EmptyBatch) { expect_right({image({0, 3, 4, 4}), 2}); }

TEST_P(Poolings, PaddingIsNeverTheMaximum) {
  const Problem negative = changed({}, [](double value) { return value - 3; });
  expect_max(negative);
  expect_max_backward(negative);
}

TEST_P(Poolings, MaximumIsNanIfAnyElementIs) {
  for (const Format& format : {Format{}, channels_last, Format{float16, true}}) {
    expect_max(changed(format, [](double value) { return value < -1.8 ? NAN : value; }));
  }
}

double mostly_minus_infinity(double value) { return value < 1.7 ? -HUGE_VAL : value; }

TEST_P(Poolings, MaximumOfMinusInfinitiesIsMinusInfinity) {
  for (const Format& format : {Format{}, channels_last, Format{float16, true}}) {
    expect_max(changed(format, mostly_minus_infinity));
  }
}

TEST_P(Poolings, FirstOfMinusInfinitiesTakesTheGradient) {
  for (const Format& format : {Format{}, channels_last}) {
    expect_max_backward(changed(format, mostly_minus_infinity));
  }
}

TEST_P(Poolings, FirstOfEqualsTakesTheGradient) {
  for (const Format& format : {Format{}, channels_last, Format{float16, true}}) {
    expect_max_backward(changed(format, [](double value) { return std::floor(value); }));
  }
}

TEST_P(Poolings, AverageBackwardDoesNotEvaluateTheInput) {
  const Tensor x = image({2, 3, 7, 8});
  const Array pending = Format{.storage = Storage::pending}.upload(x);
  eval(nn::avg_pool_backward(input({2, 3, 3, 2}), pending, {2, 3}));
  EXPECT_FALSE(pending.is_evaluated());
}

TEST_P(Poolings, SecondRunGivesTheSameBits) {
  random::Generator generator(1);
  const Array x = generator.normal({4, 8, 24, 24}, float32);
  const Array dy = generator.normal({4, 8, 20, 20}, float32);
  eval(x, dy);
  const auto repeats = [](const auto& call) { return call().to_bytes() == call().to_bytes(); };
  EXPECT_TRUE(repeats([&] { return nn::max_pool_backward(dy, x, 5, {.stride = 1}); }));
  EXPECT_TRUE(repeats([&] { return nn::avg_pool_backward(dy, x, 5, {.stride = 1}); }));
}

TEST_P(Poolings, FastMathKeepsTheGradientOfFiniteMaxima) {
  const Tensor x = Tensor::random({2, 8, 9, 8}, 1), dy = Tensor::random({2, 8, 5, 4}, 2);
  const nn::PoolOptions options{.stride = 2, .padding = 1};
  const Format format;
  const Array dx = nn::max_pool_backward(format.upload(dy), format.upload(x), 3, options);
  eval(dx, {.fast_math = true});
  EXPECT_TRUE(format.holds(dx, plain::max_pool_backward(dy, x, 3, options)));
}

TEST_P(Poolings, TheFirstNanTakesTheGradient) {
  const double nan = NAN;
  const Array x = array({{{1.0, nan, 5.0, 2.0, nan, nan, 3.0, 9.0, 4.0}}}, float32);
  EXPECT_TRUE(matches(nn::max_pool_backward(array({{{1, 2, 3}}}, float32), x, 3),
                      {0, 1, 0, 0, 2, 0, 0, 3, 0}));
}

TEST_P(Poolings, LongLinesAndWideWindows) {
  for (const Problem& problem :
       {Problem{Tensor::random({1, 1, 140001}, 1), 3, {.stride = 1, .padding = 1}},
        {Tensor::random({1, 1, 140001, 1}, 1), {2, 1}, {}, {float32, true}},
        {Tensor::random({1, 2, 300, 285}, 1), {300, 280}, {.stride = 5}},
        {Tensor::random({1, 2, 1, 2}, 1), {5, 4}, {.stride = 3, .padding = 2}},
        {Tensor::random({66000, 1, 2}, 1), 2}}) {
    expect_max(problem);
    expect_max_backward(problem);
    expect_average_both_ways(problem);
  }
}

TEST(PoolingPlans, AMaximumIsOnePass) {
  EXPECT_EQ(step_count({nn::max_pool(input({8, 64, 112, 112}), 3, {.stride = 2, .padding = 1})}),
            1);
}

TEST(PoolingPlans, OrdinaryCasesGoToCudnn) {
  const Array x = input({2, 8, 8, 8}), dy = input({2, 8, 4, 4});
  EXPECT_FALSE(plans_cudnn({nn::max_pool(x, 2)}));
  EXPECT_TRUE(plans_cudnn({nn::avg_pool(x, 2)}));
  EXPECT_FALSE(plans_cudnn({nn::max_pool_backward(dy, x, 2)}));
  EXPECT_FALSE(plans_cudnn({nn::max_pool_backward(dy, x, 2)}, {.fast_math = true}));
  EXPECT_TRUE(plans_cudnn({nn::avg_pool_backward(dy, x, 2)}));
}

TEST(PoolingErrors, NameBothShapes) {
  const Array x = input({2, 3, 6, 6}), dy = input({2, 3, 2, 3});
  const Shape tall{7, 2}, result{2, 3, 3, 3};
  EXPECT_THAT([&] { nn::max_pool(x, tall); }, refuses_shapes({6, 6}, tall));
  EXPECT_THAT([&] { nn::avg_pool(x, tall); }, refuses_shapes({6, 6}, tall));
  EXPECT_THAT([&] { nn::max_pool_backward(dy, x, 2); }, refuses_shapes(dy.shape(), result));
  EXPECT_THAT([&] { nn::avg_pool_backward(dy, x, 2); }, refuses_shapes(dy.shape(), result));
}

TEST(PoolingErrors, BadArgumentsAreRefusedAtTheCall) {
  const Array x = input({2, 3, 6, 6});
  EXPECT_THROW(nn::max_pool(input({2, 3}), 2), ShapeError);
  EXPECT_THROW(nn::avg_pool(x.astype(int32), 2), DTypeError);
  EXPECT_THROW(nn::max_pool(x, {2, 2, 2}), Error);
  EXPECT_THROW(nn::max_pool(x, 0), ValueError);
  EXPECT_THROW(nn::max_pool(x, 2, {.stride = 0}), ValueError);
  EXPECT_THROW(nn::max_pool(x, 3, {.padding = 2}), ValueError);
  EXPECT_THROW(nn::avg_pool(x, 3, {.padding = -1}), ValueError);
}

}  // namespace
}  // namespace sinter::testing
