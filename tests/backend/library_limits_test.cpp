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

TEST_P(LibraryLimits, ConvolutionsOfLongLinesAndLargeBatches) {
  constexpr int64_t count = 300'000;
  const Sample w = sample({1, 1, 2}, float32, 2);
  for (const Shape& shape : {Shape{1, 1, 2 * count}, Shape{count, 1, 2}}) {
    const Sample x = sample(shape);
    EXPECT_TRUE(
        matches(nn::conv(x.array, w.array, {.stride = 2}), weighted_pairs(x, w, count), 1e-4));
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
