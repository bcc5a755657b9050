// A matrix times a vector fuses with the work on its matrix, as a sum of products does.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;
using ::testing::HasSubstr;

// `a` times `v` or, if `is_on_left`, `v` times `a`.
Twin product(const Twin& a, const Twin& v, bool is_on_left) {
  const std::size_t columns = static_cast<std::size_t>(a.array.shape(1));
  Values sums(is_on_left ? columns : a.host.size() / columns);
  for (std::size_t at = 0; at < a.host.size(); ++at) {
    const std::size_t row = at / columns, column = at % columns;
    sums[is_on_left ? column : row] += a.host[at] * v.host[is_on_left ? row : column];
  }
  return {is_on_left ? matmul(v.array, a.array) : matmul(a.array, v.array), sums};
}

Twin transposed(const Twin& a) {
  const int64_t rows = a.array.shape(0), columns = a.array.shape(1);
  return {transpose(a.array), tabulate(std::ssize(a.host), [&](int64_t at) {
            return a.host[static_cast<std::size_t>(at % rows * columns + at / rows)];
          })};
}

TEST(VectorProductCosts, AnExpressionIsNotStoredOnEitherSide) {
  for (const int64_t side : {40, 1000}) {
    for (const DType dtype : {int32, float16, float32, float64, complex64}) {
      const Array a = input({side, side}, dtype), v = input({side}, dtype);
      const Cost once{1, static_cast<double>(side + 2)};
      EXPECT_TRUE(costs_at_most({matmul(a * a + 1, v)}, once));
      EXPECT_TRUE(costs_at_most({matmul(v, a * a + 1)}, once));
      EXPECT_TRUE(costs_at_most({matmul(transpose(a * a + 1), v)}, once));
      EXPECT_TRUE(costs_at_most({matmul(a * a + 1, reshape(v, {side, 1}))}, once));
      EXPECT_TRUE(costs_at_most({matmul(reshape(v, {1, side}), a * a + 1)}, once));
    }
  }
}

TEST(VectorProductCosts, AGpuReadsAMatrixOnceForTwoProducts) {
  for (const auto& [rows, columns] :
       {std::pair(1'000'000, 20), {100'000, 100}, {20'000, 500}, {3000, 4000}, {1200, 10'000}}) {
    const Array a = input({rows, columns}), x = input({columns});
    const Cost once{2, 1.25 * rows};
    EXPECT_TRUE(costs_at_most({matmul(matmul(a, x), a)}, once, Target::cuda(90)));
    EXPECT_TRUE(costs_at_most({matmul(transpose(a), matmul(a, x))}, once, Target::cuda(90)));
    EXPECT_TRUE(costs_at_most({matmul(matmul(x, transpose(a)), a)}, once, Target::cuda(90)));
  }
}

SINTER_DEVICE_SUITE(VectorProducts);

TEST_P(VectorProducts, OfAnExpressionAndOfAProduct) {
  for (const DType dtype : {int32, float32, float64}) {
    const Twin a = twin({37, 50}, dtype), x = twin({50}, dtype, 2), y = twin({37}, dtype, 3);
    EXPECT_TRUE(agrees(product(a * a, x, false)));
    EXPECT_TRUE(agrees(product(roll(a, {1, -1}), y, true)));
    EXPECT_TRUE(agrees(product(a, product(a, x, false), true)));
    EXPECT_TRUE(agrees(product(a, product(a, y, true), false)));
    EXPECT_TRUE(agrees(product(transposed(a), product(a, x, false), false)));
    EXPECT_TRUE(agrees(product(a, product(transposed(a), x, true), true)));
  }
}

// The rows are too long for one block, so a cluster shares each.
void check_clustered_subtotals(int64_t rows) {
  constexpr int64_t columns = 5000;
  const Twin a = twin({rows, columns}, float64);
  const Twin twice = product(a, product(a, twin({columns}, float64, 2), false), true);
  const std::string report = plan({twice.array}).explain();
  if (report.find("sm_90") != std::string::npos) {
    EXPECT_THAT(report, ::testing::ContainsRegex("clusters of.*keeping subtotals"));
  }
  EXPECT_TRUE(agrees(twice));
}

void check_crosswise_tiles(int64_t side, DType dtype) {
  const Twin a = twin({side, side + 4}, dtype), b = twin({side + 4, side}, dtype, 2);
  const Twin sums = product(a + transposed(b), twin({side}, dtype, 3), true);
  if (default_device().is_cuda()) {
    EXPECT_THAT(plan({sums.array}).explain(), HasSubstr("tiles of"));
  }
  EXPECT_TRUE(agrees(sums));
}

TEST_P(VectorProducts, OfLongRowsTwiceOver) {
  check_clustered_subtotals(GetParam().is_cpu() ? 5 : 1203);
}

TEST_P(VectorProducts, OfShortRowsTwiceOver) {
  for (const int64_t columns : {8, 13, 50, 100}) {
    const Twin a = twin({GetParam().is_cpu() ? 301 : 300'007, columns}, float64);
    EXPECT_TRUE(agrees(product(a, product(a, twin({columns}, float64, 2), false), true)))
        << columns;
  }
}

TEST_P(VectorProducts, OfOperandsThatDifferInLayout) {
  check_crosswise_tiles(GetParam().is_cpu() ? 70 : 2004, float32);
}

SINTER_EMULATED_SUITE(EmulatedVectorProducts, sm_90);

TEST_P(EmulatedVectorProducts, OfLongRowsTwiceOver) { check_clustered_subtotals(19); }

TEST_P(EmulatedVectorProducts, OfOperandsThatDifferInLayout) {
  check_crosswise_tiles(300, float32);
}

}  // namespace
}  // namespace sinter::testing
