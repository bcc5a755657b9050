// Products of half-precision and int8 weights, which the CPU reads without widening them whole.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/calls/gemm/product_cases.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing::products {
namespace {

using enum Placement;
using ::testing::HasSubstr;

SINTER_DEVICE_SUITE(NarrowWeights);

// Few rows, few columns and neither, across the ends of panels and of tiles.
const std::vector<Size> sizes{{1, 2100, 5}, {3, 270, 67}, {1030, 37, 2}, {9, 270, 20}, {520, 3, 9}};

TEST_P(NarrowWeights, HalfTypesInEveryLayout) {
  for (const Size& size : sizes) {
    const Operands x(size);
    const Numbers expected = product(x.a, x.b);
    for (const auto& [dtype, a, b] : {std::tuple(bfloat16, dense, column_major),
                                      {float16, column_major, sliced},
                                      {float16, sliced, column_major},
                                      {bfloat16, shifted, dense}}) {
      EXPECT_TRUE(agrees(matmul(stored(x.a, dtype, a), stored(x.b, dtype, b)), dtype, expected,
                         roundings(dtype)))
          << label(size, dtype, a, b);
    }
  }
}

TEST_P(NarrowWeights, Float32TimesHalves) {
  for (const Size& size : {Size{3, 70, 40}, {12, 70, 40, {2}}}) {
    const Operands x(size);
    EXPECT_TRUE(agrees(matmul(stored(x.a), stored(x.b, bfloat16, column_major)), float32,
                       product(x.a, x.b)));
  }
}

// A matrix of integers, times scales that take it beyond the 8 bits of bfloat16.
struct Quantised {
  Numbers integers, scales;

  Quantised(const Shape& shape, const Shape& scale_shape)
      : integers(counted(shape, -128, 255)), scales(counted(scale_shape, 3, 11)) {}

  static Numbers counted(const Shape& shape, int least, int choices) {
    Numbers all = random_numbers(shape);
    for (int i = 0; Number & value : all.values) value = least + i++ * 37 % choices;
    return all;
  }

  Array weights(DType dtype) const {
    return stored(integers, int8).astype(dtype) * stored(scales, dtype);
  }

  // Each weight rounds to the nearest number with so many bits, and ties to the even one.
  Numbers expected(int bits) const {
    Numbers all = 0 * integers + scales;
    for (std::size_t i = 0; i < all.values.size(); ++i) {
      int exponent = 0;
      const double fraction = std::frexp((all.values[i] * integers.values[i]).real(), &exponent);
      all.values[i] = std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
    }
    return all;
  }
};

TEST_P(NarrowWeights, ScaledIntegersRoundAsIfTheyWereStored) {
  for (const Shape& scale_shape : {Shape{45, 1}, {35}, {}, {45, 35}}) {
    const Quantised w({45, 35}, scale_shape);
    for (const auto& [dtype, bits, rows] :
         {std::tuple(bfloat16, 8, 2), {bfloat16, 8, 10}, {float16, 11, 1}, {float32, 24, 3}}) {
      SCOPED_TRACE(label(scale_shape, dtype, rows));
      const Numbers x = random_numbers({2, rows, 35}), y = random_numbers({rows, 45});
      const Numbers exact = w.expected(bits), z = random_numbers({35, rows});
      EXPECT_TRUE(agrees(matmul(stored(x, dtype), transpose(w.weights(dtype))), dtype,
                         product(x, transposed(exact)), roundings(dtype)));
      EXPECT_TRUE(agrees(matmul(stored(y, dtype), w.weights(dtype)), dtype, product(y, exact),
                         roundings(dtype)));
      EXPECT_TRUE(agrees(matmul(w.weights(dtype), stored(z, dtype)), dtype, product(exact, z),
                         roundings(dtype)));
    }
  }
}

TEST_P(NarrowWeights, EachMatrixOfABatchHasItsOwnScales) {
  const Quantised w({2, 40, 33}, {2, 40, 1});
  const Numbers x = random_numbers({33, 2});
  EXPECT_TRUE(agrees(matmul(w.weights(float32), stored(x)), float32, product(w.expected(24), x)));
}

TEST_P(NarrowWeights, ANumberAsTheScaleMayChange) {
  const Quantised w({40, 33}, {});
  const Numbers x = random_numbers({33, 2});
  const Array integers = stored(w.integers, int8), right = stored(x);
  for (const double scale : {3.0, 5.0, 1.0}) {
    EXPECT_TRUE(agrees(matmul(scale * integers.astype(float32), right), float32,
                       scale * product(w.integers, x)));
  }
}

TEST_P(NarrowWeights, AScaleThatIsNotFiniteSpoilsOnlyItsRow) {
  const Array integers = from_host(std::vector<std::int8_t>(3 * 32, 1), {3, 32});
  const Array scales = array({{1.0F}, {NAN}, {INFINITY}}, bfloat16);
  const Array y = matmul(integers.astype(bfloat16) * scales, ones({32, 2}, bfloat16));
  EXPECT_TRUE(agrees(y, bfloat16, {{3, 2}, {32, 32, NAN, NAN, INFINITY, INFINITY}}));
}

std::int64_t peak_bytes_of(const Array& result) {
  reset_stats();
  const std::int64_t held = stats().bytes_in_use;
  eval(result);
  return stats().peak_bytes - held;
}

TEST(NarrowWeightsOnTheCpu, AProductStoresOnlyItsResult) {
  set_default_device(Device::cpu());
  for (const std::int64_t rows : {1, 4, 32}) {
    for (const DType dtype : {float16, bfloat16}) {
      SCOPED_TRACE(label(rows, dtype));
      const Array x = stored(random_numbers({rows, 128}), dtype);
      const Array halves = stored(random_numbers({256, 128}), dtype);
      const Array integers = halves.astype(int8), scales = stored(random_numbers({256, 1}), dtype);
      eval(integers);
      const std::int64_t result = rows * 256 * itemsize(dtype);
      EXPECT_EQ(peak_bytes_of(matmul(x, transpose(halves))), result);
      EXPECT_EQ(peak_bytes_of(matmul(x, transpose(integers.astype(dtype) * scales))), result);
    }
  }
}

TEST(NarrowWeightsOnTheCpu, ExplainSaysHowMuchIsWidened) {
  set_default_device(Device::cpu());
  const Array w = stored(random_numbers({64, 64}), bfloat16);
  EXPECT_THAT(plan({matmul(w(Slice{0, 2}), w)}).explain(), HasSubstr("converts a line at a time"));
  EXPECT_THAT(plan({matmul(w, w)}).explain(), HasSubstr("converts a panel at a time"));
}

}  // namespace
}  // namespace sinter::testing::products
