// Products of tiny, strided and misaligned matrices, against plain loops.
#include <utility>

#include "tests/calls/gemm/product_cases.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing::products {
namespace {

using enum Placement;

SINTER_DEVICE_SUITE(MatmulLayouts);

void expect_matmul(const Operands& x, DType dtype, Placement a = dense, Placement b = dense) {
  EXPECT_TRUE(agrees(matmul(stored(x.a, dtype, a), stored(x.b, dtype, b)), dtype, product(x.a, x.b),
                     roundings(dtype)))
      << label(x.a.shape, a, "by", x.b.shape, b);
}

TEST_P(MatmulLayouts, BatchesOfTinyMatrices) {
  for (const Size& size : std::vector<Size>{{3, 3, 3, {1001}},
                                            {1, 13, 1, {16}},
                                            {11, 15, 13, {3, 7}},
                                            {16, 16, 16, {19}},
                                            {1, 1, 1, {17}},
                                            {15, 1, 9, {33}}})
    expect_matmul(Operands(size), float32);
}

TEST_P(MatmulLayouts, TinyMatricesInEveryDTypeAndLayout) {
  const Size size{5, 7, 3, {67}};
  for (const DType dtype :
       std::vector<DType>{float16, float32, complex128, bfloat16, float64, complex64})
    expect_matmul(Operands(size, dtype), dtype);
  expect_matmul(Operands(size), float32, column_major, sliced);
  expect_matmul(Operands(size), float32, sliced, column_major);
  expect_matmul(Operands(size), float16, shifted, shifted);
}

TEST_P(MatmulLayouts, TinyMatricesThatBroadcast) {
  for (const auto& [a, b] :
       {std::pair(Shape{67, 5, 7}, Shape{7, 3}), {{5, 7}, {67, 7, 3}}, {{6, 1, 5, 7}, {4, 7, 3}}}) {
    const Numbers left = random_numbers(a), right = random_numbers(b);
    EXPECT_TRUE(agrees(matmul(stored(left), stored(right)), float32, product(left, right)))
        << label(a, "by", b);
  }
}

// The extents suit the tensor cores' widest loads, but the addresses do not.
TEST_P(MatmulLayouts, HalfTypesAtOddAddresses) {
  for (const DType dtype : {float16, bfloat16}) {
    for (const Size& size : {Size{32, 64, 48}, {32, 64, 48, {3}}}) {
      for (const auto& [a, b] : {std::pair(shifted, dense), {dense, shifted}, {shifted, shifted}})
        expect_matmul(Operands(size), dtype, a, b);
    }
  }
}

TEST_P(MatmulLayouts, AWindowThatSlidesOutOfAlignment) {
  const Numbers line = random_numbers({32 * 64 + 8}), b = random_numbers({64, 48});
  for (const DType dtype : {float16, bfloat16}) {
    const Array whole = stored(line, dtype), right = stored(b, dtype);
    for (const int start : {8, 1, 4, 2, 0, 3}) {
      const auto first = line.values.begin() + start;
      const Numbers a{{32, 64}, {first, first + 32L * 64}};
      const Array window = reshape(whole(Slice{start, start + 32 * 64}), a.shape);
      EXPECT_TRUE(agrees(matmul(window, right), dtype, product(a, b), roundings(dtype)))
          << "from " << start;
    }
  }
}

}  // namespace
}  // namespace sinter::testing::products
