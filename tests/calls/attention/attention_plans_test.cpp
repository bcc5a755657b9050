// What attention runs on, and the memory that it takes.
#include "backend/cuda/codegen/codegen.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "tests/calls/attention/plain_attention.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;

// It takes no memory, so that a plan can be made for any size.
Array repeated(const Shape& shape, DType dtype) {
  return broadcast_to(input({shape[3]}, dtype), shape);
}

Arrays gradients_of(const Array& q, const Array& k, const Array& v, bool causal = true) {
  const auto loss = [=](const Arrays& x) {
    return sum(nn::attention(x[0], x[1], x[2], {.causal = causal}));
  };
  return grad(loss, {q, k, v});
}

std::string gpu_report(const Arrays& arrays, int architecture = 90) {
  return plan(arrays, {}, Target::cuda(architecture)).explain();
}

// What the plan for a GPU allocates, in MiB.
double allocated(const Arrays& arrays) {
  const std::string report = gpu_report(arrays);
  std::istringstream words(report.substr(report.find("allocating")));
  std::string word, unit;
  double amount = 0;
  words >> word >> amount >> unit;
  return amount * std::map<std::string, double>{{"MiB", 1}, {"GiB", 1024}}.at(unit);
}

TEST(AttentionPlans, CudnnTakesHalfTypesInOneStepEachWay) {
  const Array q = input({2, 8, 128, 64}, bfloat16), k = input({2, 2, 128, 64}, bfloat16);
  const Array y = nn::attention(q, k, k, {.causal = true, .mask = input({128, 128}, bool_)});
  EXPECT_EQ(plan({y}, {}, Target::cuda(90)).steps().size(), 1);
  EXPECT_TRUE(plans_cudnn({y}));
  const auto steps = plan(gradients_of(q, k, k), {}, Target::cuda(90)).steps();
  EXPECT_EQ(std::ranges::count(steps, StepKind::dnn, &Step::kind), 2);
}

TEST(AttentionPlans, SayWhyCudnnDeclines) {
  const Array x = input({1, 2, 64, 64}, float16), odd = x(ellipsis, Slice{0, 12});
  const Array wide = x.astype(float32);
  EXPECT_THAT(gpu_report({nn::attention(wide, wide, wide)}),
              HasSubstr("only float16 and bfloat16"));
  EXPECT_THAT(gpu_report({nn::attention(odd, odd, odd)}), HasSubstr("multiples of 8"));
  EXPECT_TRUE(plans_cudnn({nn::attention(odd, odd, odd)})) << "with columns of zeros";
  EXPECT_THAT(gpu_report({nn::attention(x, x, x)}, 75), HasSubstr("sm_80"));
}

TEST(AttentionPlans, SayWhenAGradientIsSummedAtomically) {
  const auto report = [](std::int64_t heads) {
    const Array x = repeated({1, heads, 4096, 64}, bfloat16);
    return gpu_report(gradients_of(x, x, x));
  };
  EXPECT_THAT(report(8), ::testing::Not(HasSubstr("atomically")));
  EXPECT_THAT(report(9), HasSubstr("atomically"));
}

TEST(AttentionPlans, OneBlockIsTwoProductsAndASoftmax) {
  const Array q = input({2, 8, 512, 64}), k = input({2, 2, 512, 64});
  const Array y = nn::attention(q, k, k, {.causal = true});
  EXPECT_EQ(plan({y}, {}, Target::cuda(90)).steps().size(), 3) << gpu_report({y});
}

TEST(AttentionPlans, MemoryOfBlocksGrowsWithTheLength) {
  for (const bool causal : {false, true}) {
    const auto at = [&](std::int64_t length) {
      const Array x = input({2, 8, length, 32});
      return std::pair(allocated({nn::attention(x, x, x, {.causal = causal})}),
                       allocated(gradients_of(x, x, x, causal)));
    };
    const auto [forward, backward] = at(8192);
    const auto [longer_forward, longer_backward] = at(16384);
    EXPECT_LT(longer_forward, 2.2 * forward) << causal;
    EXPECT_LT(longer_backward, 2.2 * backward) << causal;
    EXPECT_LT(longer_backward, 16 * 1024 / 8) << "all the scores are 16 GiB";
  }
}

TEST(AttentionPlans, TheCpuStoresOnlyTheResult) {
  const DeviceScope on_cpu(Device::cpu());
  const Array x = input({1, 2, 2048, 8}, bfloat16);
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(nn::attention(x, x, x, {.causal = true}));
  EXPECT_EQ(stats().launches, 1);
  EXPECT_EQ(stats().peak_bytes - before, 2 * x.size());
}

#if SINTER_HAS_CUDA
TEST(AttentionPlans, TheKernelsAroundCudnnCompile) {
  for (const bool is_by_hand : {false, true}) {
    const PlainAttention plain({.mask_shape = {1, 1, 40, 40},
                                .lengths = {1, 2},
                                .is_by_hand = is_by_hand,
                                .mask_adds = is_by_hand});
    calls::AttentionSettings settings = plain.settings();
    Arrays operands = plain.operands({is_by_hand ? float16 : bfloat16});
    eval(operands);
    if (is_by_hand) {
      settings.causal = true;
      settings.has_key_lengths = false;
      operands.pop_back();
    }
    const Arrays y = graph::make_call(calls::Attention(settings), operands);
    const passes::Plan made = passes::make_plan(passes::capture(graph::Walk(y)).program, {},
                                                {.architecture = 90, .has_libraries = true});
    const std::vector kernels = cuda::generate(made, launches(made).back());
    EXPECT_EQ(kernels.size(), is_by_hand ? 2 : 3);
    for (const cuda::Generated& kernel : kernels)
      EXPECT_THAT(cuda::compile({kernel.complete_source(), 90}), HasSubstr(kernel.entry_point));
  }
}
#endif

// Its gradient of `q` is summed atomically. The expected values come from blocks in float32, which
// the other tests hold against plain loops.
TEST(CudaAttention, ALongSequenceStoresNoScores) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  const DeviceScope on_gpu(Device::cuda(0));
  const Shape shape{1, 16, 4096, 128};
  const Arrays x{sample(shape, bfloat16, 1).array, sample(shape, bfloat16, 2).array,
                 sample(shape, bfloat16, 3).array};
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(nn::attention(x[0], x[1], x[2], {.causal = true}));
  EXPECT_LT(stats().peak_bytes - before, 17 << 20);
  const Arrays got = gradients_of(x[0], x[1], x[2]);
  eval(got);
  EXPECT_LT(stats().peak_bytes - before, 128 << 20);
  const Arrays wanted =
      gradients_of(x[0].astype(float32), x[1].astype(float32), x[2].astype(float32));
  eval(wanted);
  for (std::size_t i = 0; i < got.size(); ++i)
    EXPECT_LT((max(abs(got[i] - wanted[i])) / max(abs(wanted[i]))).item<double>(), 0.02);
}

}  // namespace
}  // namespace sinter::testing
