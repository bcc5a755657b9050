// Small inputs on which the obvious formula for a reduction or statistic is wrong.
#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/hard_data.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::Each;
using ::testing::ElementsAre;

Array evaluated(const Array& a) {
  eval(a);
  return a;
}

#define EXPECT_CLOSE(array, expected) EXPECT_NEAR((array).item<double>() / (expected), 1, 1e-6)

SINTER_DEVICE_SUITE(RightAnswers);

TEST_P(RightAnswers, ProductsOverflowOnlyInTheirResult) {
  EXPECT_EQ(prod(arange(60, float32)).item<double>(), 0);
  EXPECT_EQ(prod(evaluated(arange(60, float32))).item<double>(), 0);
  EXPECT_EQ(prod(evaluated(tile(array({0.5f, 2.f}), {256}))).item<double>(), 1);
  EXPECT_THAT(doubles(cumprod(evaluated(arange(3000, float32)))), Each(0));
  const Array turns =
      evaluated(tile(array({std::complex(0.f, 0x1p100f), {0.f, -0x1p-100f}}), {300}));
  EXPECT_EQ(prod(turns).item<std::complex<double>>(), 1.0);
  EXPECT_EQ(cumprod(turns)(-1).item<std::complex<double>>(), 1.0);
  EXPECT_EQ(prod(full({1 << 25}, 1e38, float32)).item<double>(), INFINITY);
}

// Each is level where its element changes nothing, so a search never stops at one.
TEST_P(RightAnswers, RunningTotalsNeverTurnBack) {
  for (const DType dtype : {float32, float64}) {
    for (const Shape& shape : {Shape{100'000, 1}, {3'000'000, 1}, {5000, 40}, {300, 3000}}) {
      const Array i = reshape(arange(shape[0] * shape[1]), shape);
      const Array x = evaluated(where(i % 7 == 0, sin(i) + 1, 0).astype(dtype));
      for (const int axis : {0, 1}) {
        if (shape[static_cast<std::size_t>(axis)] == 1) continue;
        SCOPED_TRACE(to_string(x.shape()) + " along " + std::to_string(axis));
        const Array is_zero = take(x, Slice{1, _}, axis) == 0;
        const Array rises = diff(evaluated(cumsum(x, axis)), 1, axis);
        EXPECT_EQ(count_nonzero(rises < 0 || (is_zero && rises != 0)).item<int>(), 0);
        const Array falls = diff(evaluated(cumprod(1 - 1e-5 * x, axis)), 1, axis);
        EXPECT_EQ(count_nonzero(falls > 0).item<int>(), 0);
      }
    }
  }
}

TEST_P(RightAnswers, ARunningSumComesBackFromBeyondTheRange) {
  for (const auto& [dtype, huge] : {std::pair(float32, 0x1p127), {float64, 0x1p1023}}) {
    for (const std::int64_t half : {8, 200'000}) {
      const Array x = evaluated(where(arange(2 * half) < half, huge, -huge).astype(dtype));
      EXPECT_THAT(doubles(evaluated(cumsum(x))({0, 1, -3, -2, -1})),
                  ElementsAre(huge, INFINITY, INFINITY, huge, 0));
    }
  }
}

TEST_P(RightAnswers, ColumnSumsBesideRowSumsDoNotOverflow) {
  const Array signs = 1 - 2 * (arange(8192) % 2)(_, newaxis);
  const Array x = evaluated(broadcast_to(signs.astype(float32) * 0x1p127, {8192, 1024}) +
                            zeros({1024}, float32));
  const Array columns = sum(x, 0), sizes = mean(abs(x), 0), rows = max(x, 1);
  eval(columns, sizes, rows);
  EXPECT_THAT(doubles(columns), Each(0));
  EXPECT_THAT(doubles(sizes), Each(0x1p127));
}

TEST_P(RightAnswers, EqualValuesHaveNoDeviation) {
  const Array x = full({3}, 7654321, float32);
  const Array one = ones({3}, float32);
  EXPECT_THAT(doubles(nn::layer_norm(x, one, 0 * one)), Each(0));
  const auto [y, centre, inv_std] = nn::batch_norm(x(_, newaxis), one({0}), 0 * one({0}));
  EXPECT_THAT(doubles(y), Each(0));
  EXPECT_EQ(centre.item<double>(), 7654321);
  EXPECT_CLOSE(inv_std, 1 / std::sqrt(1e-5));
  EXPECT_THAT(doubles(cov(full({3}, 0.1), full({3}, 0.7))), Each(0));
  EXPECT_TRUE(all(isnan(corrcoef(full({3}, 0.1), full({3}, 0.7)))));
}

TEST_P(RightAnswers, ALargeOffsetCostsNoAccuracy) {
  const Array x = arange(6399968, 6400000, float32);
  const Array one = ones({32}, float32);
  const double first = -15.5 / std::sqrt(85.25 + 1e-5);
  EXPECT_CLOSE(nn::layer_norm(x, one, 0 * one)(0), first);
  EXPECT_CLOSE(cov(x, {.dtype = float32}), 88.0);
  EXPECT_CLOSE(var(arange(32) + (1LL << 62)), 85.25);
  EXPECT_CLOSE(cov(arange(32) - (1LL << 62)), 88.0);
}

// The second channel is the first with an offset, and its mean falls between two floats.
TEST_P(RightAnswers, BatchNormDoesNotDependOnAnOffset) {
  for (const int axis : {1, 3}) {
    const Array steps = reshape(arange(2 * 8 * 16) % 32, {2, 1, 8, 16}).astype(float32) - 16;
    const auto placed = [&](const Array& a, const Array& b) {
      return evaluated(moveaxis(concatenate({a, b}, 1), 1, axis) * 1);
    };
    const Array x = placed(steps, steps + 0x1p23 + 64);
    const Array dy = placed(cos(steps), cos(steps));
    const Array one = ones({2}, float32);
    const auto expect_alike = [&](const Array& a, int along) {
      EXPECT_TRUE(allclose(take(a, 1, along), take(a, 0, along), {.rtol = 1e-4, .atol = 1e-5}))
          << a;
    };
    const auto [y, centre, inv_std] = nn::batch_norm(x, one, one, {.axis = axis});
    const auto [dx, dgamma, dbeta] =
        nn::batch_norm_backward(dy, x, one, centre, inv_std, {.axis = axis});
    EXPECT_CLOSE(y(0, 0, 0, 0), 1 - 15.5 / std::sqrt(85.25 + 1e-5));
    expect_alike(y, axis);
    expect_alike(inv_std, 0);
    expect_alike(dx, axis);
    expect_alike(dgamma, 0);
    const Array fixed = array({0.f, 0x1p23f + 64});
    expect_alike(nn::batch_norm_inference(x, 3 * one, one, fixed, 7 * one, {.axis = axis}), axis);
  }
}

TEST_P(RightAnswers, StatisticsThatFitTheirDtype) {
  const auto plus_minus = [](float x) { return array({x, -x}); };
  EXPECT_CLOSE(norm(array({3e20f, 4e20f})), 5e20);
  EXPECT_CLOSE(norm(array({3e-30f, 4e-30f})), 5e-30);
  EXPECT_CLOSE(norm(array({std::complex(3e200, -4e200)})), 5e200);
  EXPECT_CLOSE(stddev(plus_minus(1e20f)), 1e20);
  EXPECT_CLOSE(stddev(plus_minus(1e-30f)), 1e-30);
  EXPECT_CLOSE(stddev(make_complex(plus_minus(3e30f), plus_minus(4e30f))), 5e30);
  EXPECT_CLOSE(var(plus_minus(1.5e19f)), 2.25e38);
  EXPECT_CLOSE(mean(array({3e38f, 3e38f})), 3e38);
  EXPECT_CLOSE(mean(ones({1000}, float32) * 3e38), 3e38);
  EXPECT_CLOSE(imag(mean(full({2}, std::complex(0.0, 1e308)))), 1e308);
  EXPECT_CLOSE(average(array({1e30f, 3e30f}), {.weights = array({3e38f, 3e38f})}), 2e30);
  EXPECT_CLOSE(average(array({1e-30f, 3e-30f}), {.weights = array({1e-30f, 1e-30f})}), 2e-30);
  EXPECT_CLOSE(cov(array({1e200, -1e200}), array({1e-200, -1e-200}))(0, 1), 2.0);
  EXPECT_CLOSE(corrcoef(array({1e200, -1e200}), array({-1e-200, 1e-200}))(0, 1), -1.0);
  EXPECT_CLOSE(nn::layer_norm(plus_minus(1e20f), ones({2}), zeros({2}))(1), -1.0);
}

TEST_P(RightAnswers, WeightsOfVeryDifferentSizes) {
  EXPECT_CLOSE(cov(array({1.0, 2.0, 1e200}), {.aweights = array({1, 1, 0})}), 0.5);
  EXPECT_CLOSE(average(array({0.f, 1e30f}), {.weights = array({1e20f, 1e-25f})}), 1e-15);
  EXPECT_EQ(average(array({1.f, INFINITY}), {.weights = array({1e30f, 1e-20f})}).item<double>(),
            INFINITY);
  EXPECT_CLOSE(
      histogram(array({1., 2.}), 1, {.weights = array({1e308, 1e308}), .density = true}).counts,
      1.0);
}

TEST_P(RightAnswers, DifferencesThatDoNotFitTheirDtype) {
  const Array one = ones({1}, float32);
  EXPECT_CLOSE(nn::batch_norm_inference(array({{3e38f}}), one, one, -3e38 * one, 1e38 * one), 6e19);
  EXPECT_FALSE(allclose(3e38 * one, -3e38 * one, {.rtol = 1.5}));
  const Array times = 1'700'000'000'000'000'000 + array({0, 1, 100});
  EXPECT_THAT(doubles(isclose(times, times(0), {.rtol = 0, .atol = 1})), ElementsAre(1, 1, 0));
}

TEST_P(RightAnswers, BinsSpanTheWholeRange) {
  const auto [counts, edges] = histogram(array({-0x1p127f, 1.f, 0x1p127f}), 2);
  EXPECT_THAT(doubles(counts), ElementsAre(1, 2));
  EXPECT_THAT(doubles(edges), ElementsAre(-0x1p127, 0, 0x1p127));
}

TEST_P(RightAnswers, AWriteRoundsOnlyItsResult) {
  Array a = full({3}, 1000, float16);
  a.at(0) /= 100000;
  a.at(array({1})) /= 100000;
  a.at(a > 1) /= 100000;
  a.at(zeros({0}, bool_)) = 7;
  EXPECT_THAT(doubles(a), Each(1311 * 0x1p-17));
}

TEST_P(RightAnswers, MeansOfWindowsFitTheirDtype) {
  const Array x = evaluated(full({1, 1, 4, 4}, 3e38, float32));
  EXPECT_CLOSE(nn::avg_pool(x, {2})(0, 0, 0, 0), 3e38);
  EXPECT_CLOSE(nn::avg_pool(x, {3}, {.padding = 1, .count_padding = false})(0, 0, 0, 0), 3e38);
}

TEST_P(RightAnswers, OnlyTheWindowsOverHugeElementsAreHuge) {
  Array x = reshape(arange(2 * 4 * 6 * 3), {2, 4, 6, 3}).astype(float64);
  x.at(1, Slice{2, 4}, Slice{4, 6}, 1) = array({{0x1p1023, 0x1p1023}, {0x1p1022, 0x1p1022}});
  const Array y = evaluated(nn::avg_pool(evaluated(x), {2}, {.channels_last = true}));
  EXPECT_EQ(y(1, 1, 2, 1).item<double>(), 0x1.8p1022);
  EXPECT_EQ(y(0, 0, 0, 0).item<double>(), 10.5);
  EXPECT_EQ(count_nonzero(y > 144).item<int>(), 1);
}

TEST_P(RightAnswers, LogarithmsOfSumsNearOneKeepTheirDigits) {
  const double tail = std::log1p(std::exp(-20.0));
  EXPECT_CLOSE(nn::logsumexp(array({0.f, -20.f})), tail);
  EXPECT_CLOSE(nn::log_softmax(array({0.f, -20.f}))(0), -tail);
  EXPECT_CLOSE(nn::cross_entropy(array({{25.f, 5.f}}), array({0})), tail);
  Array long_row = full({100'001}, -30, float32);
  long_row.at(70'000) = 0;
  EXPECT_CLOSE(nn::logsumexp(evaluated(long_row)), std::log1p(1e5 * std::exp(-30.0)));
}

TEST_P(RightAnswers, DdofNeedNotBeWhole) {
  const Array x = array({1., 2., 3.});
  EXPECT_CLOSE(var(x, {.ddof = 1.5}), 4.0 / 3);
  EXPECT_CLOSE(nanvar(x, {.ddof = 1.5}), 4.0 / 3);
  EXPECT_CLOSE(cov(x, {.ddof = 1.5}), 4.0 / 3);
  EXPECT_EQ(var(x, {.ddof = x.size() - 2}).item<double>(), 1);
  EXPECT_ERROR(var(x, {.ddof = NAN}), ValueError, "var", "ddof");
}

// In a short array and in a long one, which take different ways.
TEST_P(RightAnswers, WritesAtRepeatedIndicesRoundOnce) {
  const auto repeats = [](std::int64_t count) { return zeros({count}, int64); };
  for (const std::int64_t size : {2, 1'500'000}) {
    const auto after = [&](double start, DType dtype, const auto& change) {
      Array a = evaluated(full({size}, start, dtype));
      change(a);
      EXPECT_EQ(a(1).item<double>(), start);
      return a(0).item<double>();
    };
    const auto add_ones = [&](Array& a) { a.at(repeats(3000)) += 1; };
    EXPECT_EQ(after(0, bfloat16, add_ones), 3008);
    EXPECT_EQ(after(0, float16, add_ones), 3000);
    EXPECT_EQ(after(0x1p24, float32, add_ones), 0x1p24 + 3000);
    EXPECT_EQ(after(0x1p53, float64, add_ones), 0x1p53 + 3000);
    EXPECT_EQ(after(0, float16, [&](Array& a) { a.at(repeats(1000)) -= 1e-8; }), -168 * 0x1p-24);
    const auto add_tenths = [&](Array& a) { a.at(repeats(1'000'000)) += 0.1; };
    EXPECT_EQ(after(0, float32, add_tenths), 1e5);
    EXPECT_EQ(after(0, float64, add_tenths), 1e5);
    EXPECT_EQ(after(1, bfloat16, [&](Array& a) { a.at(repeats(693)) *= 1.001; }), 2);
    EXPECT_EQ(after(1, float64, [&](Array& a) { a.at(repeats(2)) += INFINITY; }), INFINITY);
  }
  EXPECT_EQ(bincount(repeats(1'000'000), {.weights = full({1'000'000}, 0.1)}).item<double>(), 1e5);
}

TEST_P(RightAnswers, RepeatedRowsOfALargeArrayAddUp) {
  Array table = evaluated(zeros({400, 3, 100}, complex64));
  table.at(array({{7, 2}, {7, 7}}), _, array({1, 1})) += reshape(arange(12, float32), {2, 2, 3});
  EXPECT_THAT(doubles(real(table(7, _, 1))), ElementsAre(15, 18, 21));
  EXPECT_THAT(doubles(real(table(2, _, 1))), ElementsAre(3, 4, 5));
  EXPECT_EQ(count_nonzero(table).item<int>(), 6);
  table.at(reshape(arange(200) % 3 + 10, {100, 2}), _, array({4, 5})) -= 1;
  EXPECT_THAT(doubles(real(table(Slice{10, 13}, 2, 4))), ElementsAre(-34, -33, -33));
  EXPECT_EQ(count_nonzero(table).item<int>(), 6 + 18);
}

TEST_P(RightAnswers, WhatOnlyTheDeviceCanKnowIsRaisedWhenRead) {
  const Array x = array({{1.0, 2.0}, {NAN + 0.0, NAN + 0.0}});
  const Array positions = nanargmax(x, 1);
  EXPECT_ERROR(doubles(positions + 1), ValueError, "nanargmax", "nothing but NaN");
  EXPECT_ERROR(doubles(nanargmin(x, 1)), ValueError, "nanargmin", "nothing but NaN");
  EXPECT_THAT(doubles(nanargmax(x, 0)), Each(0));
  EXPECT_ERROR(doubles(average(x(0), {.weights = array({1, -1})})), ValueError, "average", "zero");
  EXPECT_ERROR(doubles(cov(x(0), {.aweights = array({1, -2})})), ValueError, "cov", "negative");
  EXPECT_ERROR(doubles(cov(x(0), {.fweights = array({1.0, 1.5})})), ValueError, "cov", "whole");
  EXPECT_ERROR(doubles(ptp(array({-100, 100}, int8))), ValueError, "ptp", "too large");
  EXPECT_EQ(ptp(array({-100, 100}, int8), {.dtype = int16}).item<int>(), 200);
  random::Generator rng(1);
  for (const double bad : {-0.1, 1.1, NAN + 0.0})
    EXPECT_ERROR(doubles(rng.bernoulli(array({0.5, bad}), {3, 2})), ValueError, "bernoulli",
                 "0 to 1");
}

}  // namespace
}  // namespace sinter::testing
