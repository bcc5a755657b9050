// What becomes of library calls and of the operations around them.
#include <algorithm>

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;

Plan gpu_plan(const std::vector<Array>& arrays, const Options& options = {}) {
  return plan(arrays, options, Target::cuda(90));
}

std::size_t gpu_steps(const std::vector<Array>& arrays, const Options& options = {}) {
  return gpu_plan(arrays, options).steps().size();
}

TEST(Calls, ViewsReachGemmWithoutACopy) {
  const Array a = input({6, 8, 4}), b = input({8, 5});
  const auto steps = gpu_plan({matmul(swapaxes(a, 1, 2), b)}).steps();
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].kind, StepKind::gemm);
  EXPECT_EQ(step_count({matmul(swapaxes(a, 1, 2), flip(b))}), 2);
}

TEST(Calls, BatchNormGoesToCudnnUnlessDecomposed) {
  const Array x = input({8, 4, 5, 5}), gamma = input({4}), beta = input({4});
  const Array y = nn::relu(nn::batch_norm(x, gamma, beta).y);
  const auto steps = gpu_plan({y}).steps();
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].kind, StepKind::dnn);
  EXPECT_EQ(step_count({y}, {.decompose_batch_norm = true}), 1);
}

TEST(Calls, ExplainSaysWhyALayerIsDecomposed) {
  const Array x = input({8, 4, 5, 5}), gamma = input({4});
  const Array y = nn::batch_norm(x, gamma, gamma).y;
  EXPECT_THAT(gpu_plan({y}).explain(), HasSubstr("cuDNN batch_norm"));
  EXPECT_THAT(gpu_plan({y}, {.decompose_batch_norm = true}).explain(), HasSubstr("options ask"));
  EXPECT_THAT(plan({y}, {}, Target::cpu()).explain(), HasSubstr("the device is the CPU"));
  EXPECT_THAT(gpu_plan({nn::avg_pool(ones({1, 1, 1LL << 31}), 2)}).explain(),
              HasSubstr("cuDNN declines"));
}

TEST(Calls, BatchesOfTinyMatricesTakeAKernel) {
  const auto kind = [](const Shape& shape) {
    return gpu_plan({matmul(input(shape), input(shape))}).steps().at(0).kind;
  };
  EXPECT_EQ(kind({100, 8, 8}), StepKind::kernel);
  EXPECT_EQ(kind({100, 24, 24}), StepKind::kernel);
  EXPECT_EQ(kind({100, 64, 64}), StepKind::gemm);
  EXPECT_EQ(kind({8, 8}), StepKind::gemm);
}

TEST(Calls, ADenseCopySparesLaterCallsTheirs) {
  const Array view = moveaxis(input({2, 3, 4, 5}), 1, -1), dense = ascontiguousarray(view);
  eval(view, dense);
  EXPECT_EQ(gpu_steps({nn::avg_pool(view, 2)}), 2);
  EXPECT_EQ(gpu_steps({nn::avg_pool(dense, 2)}), 1);
  EXPECT_TRUE(ascontiguousarray(dense).is_evaluated());
  EXPECT_TRUE(matches(ascontiguousarray(transpose(array({{1, 2}, {3, 4}}))), {1, 3, 2, 4}));
}

TEST(Calls, ABatchBeyondCudnnsIndicesGoesInParts) {
  const Array x = ones({4096, 1024, 32, 32}, float16), w = input({8, 1024, 3, 3}, float16);
  EXPECT_EQ(std::ranges::count(gpu_plan({nn::conv(x, w, {})}).steps(), StepKind::dnn, &Step::kind),
            3);
}

TEST(Calls, AListOfViewsIsOneStep) {
  const Array a = input({40, 50}), part = a(Slice{1, 9}, Slice{3, 11});
  EXPECT_EQ(step_count(gemm_batched({part, transpose(a)}, {transpose(part), a}, {})), 1);
}

TEST(Folding, TakesScalingsAddendsAndActivations) {
  const Array x = input({3, 64, 32}, bfloat16), w = input({32, 48}, bfloat16);
  const Array b = input({48}, bfloat16), c = input({3, 64, 48}, bfloat16);
  EXPECT_EQ(gpu_steps({matmul(x, w) * 2}), 1);
  EXPECT_EQ(gpu_steps({c - 2 * matmul(x, w)}), 1);
  EXPECT_EQ(gpu_steps({einsum("bsd,df->bsf", x, w) + b}), 1);
  EXPECT_EQ(gpu_steps({matmul(w, b) - input({32}, bfloat16)}), 1);
  EXPECT_EQ(gpu_steps({3 * c + 2 * matmul(x, w)}), 1);
  EXPECT_THAT(gpu_plan({nn::gelu_tanh(b + matmul(x, w) + c)}).explain(),
              HasSubstr("192 x 32 times 32 x 48, plus a matrix, plus a bias, then gelu_tanh"));
  EXPECT_EQ(gpu_steps({nn::gelu_tanh(matmul(x, w) * 0.1)}), 1);
  EXPECT_EQ(
      gpu_steps({nn::gelu_tanh(matmul(input({64, 32}), input({32, 48})))}, {.fast_math = true}), 1);
  EXPECT_EQ(gpu_steps({nn::relu(matmul(x, w) + b)}, {.fast_math = true}), 1);
  EXPECT_EQ(gpu_steps({gemm(x, w, c, {.alpha = 2, .beta = 3})}, {.fuse = false}), 1);
  EXPECT_EQ(gpu_steps({matmul(x, w) + b}, {.fuse = false}), 2);
}

TEST(Folding, LeavesWhatWouldChangeTheMeaningOrRepeatTheProduct) {
  const Array x = input({64, 64}), b = input({64});
  const Array p = matmul(x, x);
  for (const Array& y :
       {0 * p, p + -0.0 * x, p + exp(x), p + transpose(x), p + expand_dims(b, 1), (p + b) * (p - b),
        p.astype(float16) + b.astype(float16), nn::gelu_tanh(p), nn::relu(p)}) {
    EXPECT_EQ(gpu_steps({y}), 2);
  }
  EXPECT_EQ(gpu_steps({maximum(p, 1)}, {.fast_math = true}), 2);
  EXPECT_EQ(gpu_plan({p, p + b}).steps().at(1).kind, StepKind::kernel);
}

}  // namespace
}  // namespace sinter::testing
