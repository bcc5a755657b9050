// Shapes that are longer than an axis of a GPU's grid, which a library may refuse only as it runs.
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;

SINTER_DEVICE_SUITE(LibraryLimits);

// Each of `count` pairs of elements, weighted, plus a bias.
Values weighted_pairs(const Sample& x, const Sample& w, int64_t count, double bias = 0) {
  return tabulate(count, [&](int64_t i) { return x[2 * i] * w[0] + x[2 * i + 1] * w[1] + bias; });
}

TEST_P(LibraryLimits, TallAndWideProductsWithAnAddend) {
  constexpr int64_t count = 4'500'000;
  const Sample x = sample({count, 2}), w = sample({2, 1}, float32, 2), b = sample({1}, float32, 3);
  const Values expected = weighted_pairs(x, w, count, b[0]);
  const Array c = full({count, 1}, b[0], float32);
  eval(c);
  EXPECT_TRUE(matches(matmul(x.array, w.array) + b.array, expected));
  EXPECT_TRUE(matches(matmul(transpose(w.array), transpose(x.array)) + transpose(c), expected));
}

TEST(CudaLibraryLimits, AProductWithAnExtentBeyondThirtyTwoBits) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  const DeviceScope on_gpu(Device::cuda(0));
  constexpr int64_t rows = (int64_t{1} << 31) + 64;
  const Array x = reshape((arange(2 * rows) % 7).astype(float16), {rows, 2});
  const Array y = matmul(x, array({{1, 0}, {8, 1}}).astype(float16));
  eval(y);
  for (const int64_t row : {int64_t{0}, rows / 2, rows - 65, rows - 64, rows - 1}) {
    const double first = double(2 * row % 7), second = double((2 * row + 1) % 7);
    EXPECT_TRUE(matches(y(row), {first + 8 * second, second}));
  }
}

TEST(LibraryLimitsOnTheCpu, AProductWithAnExtentBeyondThirtyTwoBitsIsRefused) {
  const DeviceScope on_cpu(Device::cpu());
  const Array tall = ones({int64_t{1} << 31, 2}, float32);
  EXPECT_THROW(eval(matmul(tall, ones({2, 2}, float32))), LimitError);
}

// cuDNN's first choice for such a layer is Winograd's algorithm, which would spread it.
TEST_P(LibraryLimits, AnInfinityReachesOnlyTheWindowsThatHoldIt) {
  Array x = ones({8, 64, 28, 28}, float32);
  x.at(3, 5, 14, 13) = HUGE_VAL;
  const Array y = nn::conv(x, ones({64, 64, 3, 3}, float32), {.padding = 1});
  EXPECT_EQ(sum(isinf(y)).item<int>(), 64 * 9);
  EXPECT_EQ(sum(isnan(y)).item<int>(), 0);
}

TEST_P(LibraryLimits, ConvolutionsOfLongLinesAndLargeBatches) {
  constexpr int64_t count = 300'000;
  const Sample w = sample({1, 1, 2}, float32, 2);
  for (const Shape& shape : {Shape{1, 1, 2 * count}, Shape{count, 1, 2}}) {
    const Sample x = sample(shape);
    EXPECT_TRUE(
        matches(nn::conv(x.array, w.array, {.stride = 2}), weighted_pairs(x, w, count), 1e-4));
  }
}

TEST_P(LibraryLimits, PaddingAndStridesWhoseSumPassesThirtyTwoBits) {
  constexpr int64_t far = (int64_t{1} << 31) - 1;
  const Sample x = sample({1, 1, 3});
  const Array w = ones({1, 1, 2}, float32);
  EXPECT_TRUE(
      matches(nn::conv(x.array, w, {.stride = far, .padding = far}), {0, x[0] + x[1], 0}, 1e-6));
  EXPECT_TRUE(matches(nn::avg_pool(x.array, 2, {.stride = far}), {(x[0] + x[1]) / 2}, 1e-6));
}

TEST_P(LibraryLimits, PoolingOverAWholeLargeImage) {
  for (const bool channels_last : {false, true}) {
    const Shape shape = channels_last ? Shape{1, 300, 300, 2} : Shape{1, 2, 300, 300};
    const Array x = full(shape, 3, float32);
    const Array y = nn::avg_pool(x, 300, {.channels_last = channels_last});
    EXPECT_TRUE(matches(y, {3, 3}, 1e-5));
    const Array dy = full(y.shape(), 90'000, float32);
    EXPECT_TRUE(matches(nn::avg_pool_backward(dy, x, 300, {.channels_last = channels_last}),
                        Values(180'000, 1), 1e-5));
    const Array dx = nn::max_pool_backward(dy, x, 300, {.channels_last = channels_last});
    eval(dx, {.fast_math = true});
    EXPECT_EQ(sum(dx).item<int>(), 180'000);
  }
}

// The columns of both images together would be too many for the CPU.
TEST_P(LibraryLimits, ConvolutionsOfWideWindowsGoImageByImage) {
  constexpr int64_t window = 4100, places = 8200, length = window + places - 1;
  const Sample x = sample({2, 1, length}), w = sample({1, 1, window}, float32, 2),
               dy = sample({2, 1, places}, float32, 3);
  const auto sum_of = [](int64_t count, auto term) {
    double total = 0;
    for (int64_t i = 0; i < count; ++i) total += term(i);
    return total;
  };
  EXPECT_TRUE(matches(nn::conv(x.array, w.array)(indexing::_, 0, 7),
                      tabulate(2,
                               [&](int64_t image) {
                                 return sum_of(window, [&](int64_t i) {
                                   return x[image * length + 7 + i] * w[i];
                                 });
                               }),
                      1e-3));
  EXPECT_TRUE(
      matches(nn::conv_weight_gradient(dy.array, x.array, w.array.shape())(0, 0, 7),
              {sum_of(2 * places,
                      [&](int64_t i) { return dy[i] * x[i / places * length + i % places + 7]; })},
              1e-3));
}

TEST_P(LibraryLimits, BatchNormOfVeryManyChannelsOrVeryLongOnes) {
  for (const Shape& shape : {Shape{2, 70'000, 2}, Shape{1, 1, 3'000'000}}) {
    const Sample x = sample(shape);
    const int64_t channels = shape[1], count = shape[0] * shape[2];
    const Array one = ones({channels}, float32);
    EXPECT_TRUE(matches(nn::batch_norm_inference(x.array, one, one, one, 4 * one, {.eps = 0}),
                        tabulate(x.array.size(), [&](int64_t i) { return (x[i] + 1) / 2; }), 1e-6));
    Values means(static_cast<std::size_t>(channels));
    for (int64_t i = 0; i < x.array.size(); ++i) {
      means[static_cast<std::size_t>(i / shape[2] % channels)] += x[i] / static_cast<double>(count);
    }
    EXPECT_TRUE(matches(nn::batch_norm(x.array, one, one).mean, means, 1e-4));
  }
}

}  // namespace
}  // namespace sinter::testing
