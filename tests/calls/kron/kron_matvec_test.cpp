// Kronecker products times vectors, against plain loops.
#include <utility>

#include "tests/calls/gemm/product_cases.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing::products {
namespace {

using enum Placement;

SINTER_DEVICE_SUITE(KronMatvec);

void expect_kron_matvec(const std::vector<Shape>& factor_shapes, Shape x_batch,
                        DType dtype = float32, Placement placement = dense) {
  std::vector<Numbers> factors;
  std::vector<Array> arrays;
  std::string shapes;
  std::int64_t length = 1;
  for (const Shape& shape : factor_shapes) {
    factors.push_back(random_numbers(shape, dtype));
    arrays.push_back(stored(factors.back(), dtype, placement));
    shapes += label(shape);
    length *= shape[shape.size() - 1];
  }
  x_batch.push_back(length);
  const Numbers x = random_numbers(x_batch, dtype);
  const Numbers expected = kronecker_product(factors, x);
  // Each factor may round, and the terms of a small element are as large as any other's.
  const Allowance allowance{roundings(dtype, 3 * static_cast<double>(factors.size())).relative,
                            largest(expected)};
  EXPECT_TRUE(agrees(kron_matvec(arrays, stored(x, dtype, placement)), dtype, expected, allowance))
      << label("factors", shapes, "x", x.shape, placement);
}

TEST_P(KronMatvec, PutsTheFirstFactorOutermost) {
  // The Kronecker product has the rows (5 6 10 12) and (15 18 20 24).
  const Array y = kron_matvec({array({{1.0, 2.0}, {3.0, 4.0}}), array({{5.0, 6.0}})},
                              array({1.0, 10.0, 100.0, 1000.0}));
  EXPECT_TRUE(agrees(y, float64, {{2}, {13065, 26195}}));
}

TEST_P(KronMatvec, TakesOneToSixFactorsOfSizesOneToEight) {
  for (const auto& [count, size] : std::vector<std::pair<std::size_t, int>>{
           {1, 7}, {2, 8}, {4, 5}, {6, 3}, {2, 1}, {3, 6}, {5, 4}, {6, 2}})
    expect_kron_matvec(std::vector(count, Shape{5, size, size}), {5});
}

TEST_P(KronMatvec, TakesAVectorTooLongForSharedMemory) {
  expect_kron_matvec(std::vector(6, Shape{8, 8}), {});
}

TEST_P(KronMatvec, TakesMixedAndRectangularFactors) {
  expect_kron_matvec({{2, 2}, {7, 7}, {1, 1}, {4, 4}}, {3});
  expect_kron_matvec({{8, 2}, {1, 5}, {3, 1}, {2, 7}}, {3});
}

TEST_P(KronMatvec, BroadcastsBatches) {
  expect_kron_matvec({{3, 3}, {4, 4}}, {301});
  expect_kron_matvec({{301, 3, 3}, {4, 4}}, {});
  expect_kron_matvec({{2, 1, 3, 3}, {5, 4, 4}}, {1, 5});
  expect_kron_matvec({{3, 3}, {4, 4}}, {0});
}

TEST_P(KronMatvec, TakesViews) {
  for (const Placement placement : {column_major, sliced})
    expect_kron_matvec({{7, 3, 3}, {7, 4, 4}}, {7}, float32, placement);
}

TEST_P(KronMatvec, TakesEveryDType) {
  for (const DType dtype :
       std::vector<DType>{float16, bfloat16, float32, float64, complex64, complex128, bool_, int8,
                          int16, int32, int64, uint8, uint16, uint32, uint64})
    expect_kron_matvec({{7, 3, 3}, {7, 4, 4}}, {7}, dtype);
}

TEST_P(KronMatvec, RefusesShapesThatDoNotFit) {
  const Array a = zeros({2, 3}), x = zeros({9});
  EXPECT_ERROR(kron_matvec({}, x), Error, "kron_matvec");
  EXPECT_ERROR(kron_matvec({a, a}, zeros({4})), ShapeError, "kron_matvec", "(4,)");
  EXPECT_ERROR(kron_matvec({a, zeros({3})}, x), ShapeError, "kron_matvec", "(3,)");
  EXPECT_ERROR(kron_matvec({a}, zeros({})), ShapeError, "kron_matvec", "0-d");
  EXPECT_ERROR(kron_matvec({zeros({4, 2, 3}), a}, zeros({5, 9})), ShapeError, "kron_matvec");
}

}  // namespace
}  // namespace sinter::testing::products
