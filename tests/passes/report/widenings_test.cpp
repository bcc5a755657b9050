#include <gmock/gmock.h>

#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string report(const Array& a) { return plan({a}).explain(); }

TEST(Widenings, NameTheOperationAndItsCause) {
  const Array x = input({4, 4}), wide = input({4, 4}, float64), counts = input({4, 4}, int32);
  const Array half = input({4, 4}, float16), z = input({4, 4}, complex64);
  const std::pair<Array, const char*> cases[] = {
      {x / sum(x > 0), "operator/ widens float32 to float64 because another operand is int64"},
      {(x > 0) * 0.5 * x, "operator* widens float32 to float64"},
      {sum(exp(x + counts)).astype(float32), "operator+ widens float32 to float64"},
      {z * wide, "operator* widens complex64 to complex128"},
      {x - z.astype(complex128), "operator- widens float32 to complex128"},
      {half + x, "operator+ widens float16 to float32"},
      {x.astype(bfloat16) * counts, "operator* widens bfloat16 to float64"},
      {where(x > 0, x, wide), "where widens float32 to float64"},
      {matmul(x, wide), "matmul widens float32 to float64"},
      {einsum("ij,jk", {x, counts}), "einsum widens float32 to float64"},
      {concatenate({x, wide}), "concatenate widens float32 to float64"},
      {stack({x, counts}), "stack widens float32 to float64"},
      {append(Array(), x), "append widens float32 to float64"},
      {pow(x, counts), "pow widens float32 to float64"},
      {clip(x, counts, 9), "clip widens float32 to float64"},
      {hypot(x, counts), "hypot widens float32 to float64"},
      {outer(x, wide), "outer widens float32 to float64"}};
  for (const auto& [result, remark] : cases) EXPECT_THAT(report(result), HasSubstr(remark));
}

TEST(Widenings, ThatWereAskedForOrAreUndoneGoUnremarked) {
  const Array x = input({4, 4}), half = input({4, 4}, float16);
  for (const Array& result :
       {x * 0.5, x.astype(float64) / sum(x > 0), x / sum(x > 0).astype(float32), (x > 0) * 0.5,
        x * input({4}, int16), x * input({4}, complex64), sum(x, 0, {.dtype = float64}),
        mean(x, 0, {.dtype = float64}), cumulative_sum(x, 0, {.dtype = float64}),
        cumulative_sum(x(0, Slice{0, 1}), 0, {.dtype = float64}), x(input({2}, int64)), var(x),
        norm(x), quantile(x, 0.3), sum(half), nn::softmax(half), matmul(half, half), half / 100000,
        nn::layer_norm(half, x(0), x(1))}) {
    EXPECT_THAT(report(result), Not(HasSubstr("widens")));
  }
}

}  // namespace
}  // namespace sinter::testing
