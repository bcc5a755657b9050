#include <cmath>

#include "tests/support/on_device.hpp"
#include "tests/support/tensors.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

SINTER_DEVICE_SUITE(Rope);

Tensor turned(const Tensor& x, const std::vector<int64_t>& positions, nn::RopeOptions options) {
  const int64_t width = x.shape[x.shape.size() - 1], pairs = width / 2;
  Tensor y = x;
  for (int64_t row = 0; row < x.size() / width; ++row) {
    const auto position = double(positions[std::size_t(row) % positions.size()]);
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const double angle = position * std::pow(options.base, -double(pair) / double(pairs));
      const int64_t first = row * width + (options.interleaved ? 2 * pair : pair);
      const int64_t second = first + (options.interleaved ? 1 : pairs);
      y[first] = x[first] * std::cos(angle) - x[second] * std::sin(angle);
      y[second] = x[second] * std::cos(angle) + x[first] * std::sin(angle);
    }
  }
  return y;
}

TEST_P(Rope, IsAccurateAtDistantPositions) {
  const std::vector<int64_t> positions{0, 1, 100'000, -7, 1'000'003};
  const Tensor x = Tensor::random({2, 3, 5, 12}, 1);
  for (const nn::RopeOptions options : {nn::RopeOptions{}, {.base = 5e5, .interleaved = true}}) {
    // A half type is rounded once.
    for (const auto& [dtype, tolerance] : {std::pair(float64, 1e-9),
                                           {float32, 2e-7},
                                           {float16, 0x1.01p-11},
                                           {bfloat16, 0x1.01p-8}}) {
      const Format format{dtype};
      EXPECT_TRUE(
          format.holds(nn::rope(format.upload(x), from_host(positions, {5}, int32), options),
                       turned(x, positions, options), tolerance));
    }
  }
}

TEST_P(Rope, OfAMatrixWithAnyStrides) {
  const Tensor x = Tensor::random({3, 2}, 1);
  for (const Storage storage : {Storage::transposed, Storage::offset, Storage::strided}) {
    const Format format{.storage = storage};
    EXPECT_TRUE(format.holds(nn::rope(format.upload(x), arange(3)), turned(x, {0, 1, 2}, {})));
  }
  EXPECT_EQ(nn::rope(ones({2, 0, 4}), arange(0)).shape(), (Shape{2, 0, 4}));
  EXPECT_EQ(nn::rope(ones({2, 0}), arange(2)).shape(), (Shape{2, 0}));
}

TEST_P(Rope, FusesWithTheWriteToACache) {
  const Tensor k = Tensor::random({1, 4, 2, 16}, 1);
  const Format format{bfloat16};
  const Array x = format.upload(k), positions = array({5, 6});
  Array cache = input({1, 4, 64, 16}, bfloat16);
  cache.at(_, _, Slice{5, 7}) = nn::rope(x, positions);
  reset_stats();
  eval(cache);
  EXPECT_EQ(stats().launches, 1);
  EXPECT_LT(stats().bytes_moved, cache.size());
  EXPECT_TRUE(format.holds(cache(_, _, Slice{5, 7}), turned(k, {5, 6}, {})));
}

TEST(RopeArguments, AreChecked) {
  const Array x = ones({3, 4}), positions = arange(3);
  EXPECT_THAT([&] { nn::rope(ones({3, 5}), positions); },
              ThrowsMessage<ShapeError>(HasSubstr("even")));
  EXPECT_THAT([&] { nn::rope(ones({4}), positions); },
              ThrowsMessage<ShapeError>(HasSubstr("(4,)")));
  EXPECT_THAT([&] { nn::rope(x, arange(4)); }, refuses_shapes({4}, {3, 4}));
  EXPECT_THAT([&] { nn::rope(x, ones({3})); }, ThrowsMessage<DTypeError>(HasSubstr("integers")));
  EXPECT_THAT([&] { nn::rope(x.astype(int32), positions); },
              ThrowsMessage<DTypeError>(HasSubstr("int32")));
  EXPECT_THAT([&] { nn::rope(x, positions, {.base = 0}); },
              ThrowsMessage<ValueError>(HasSubstr("base")));
}

}  // namespace
}  // namespace sinter::testing
