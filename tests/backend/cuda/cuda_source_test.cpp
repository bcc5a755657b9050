// The generated CUDA, checked without a GPU.
#include <set>

#include <gmock/gmock.h>

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "calls/sort/call.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "tests/passes/schedule/schedule_cases.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string source_of(const Array& result) {
  return plan({result}, {}, Target::cuda(90)).steps().at(0).source;
}

TEST(CudaSource, IncludesNoHeader) {
  EXPECT_THAT(source_of(exp(sample({8}, complex64).array)), Not(HasSubstr("\n#include")));
}

TEST(CudaSource, DoesNotDependOnNumbersOrExtents) {
  const auto chain = [](int length, double first, double second) {
    const Array x = sample({length}).array;
    return source_of(x * first + exp(x) * second);
  };
  EXPECT_EQ(chain(1000, 0.5, 3), chain(2400, 1, 1));
}

TEST(CudaSource, ALongRepetitiveChainIsAFewKernelsManyTimes) {
  Array x = input({1000});
  for (int i = 0; i < 1000; ++i) x = log(abs(cos(exp(tanh(x * 0.5 + i)) / 3 - 2)) + 1) * 2;
  const Plan made = plan({sum(x)}, {}, Target::cuda(90));
  std::set<std::string> sources;
  for (const Step& step : made.steps()) sources.insert(step.source);
  EXPECT_GT(made.steps().size(), 50);
  EXPECT_LE(sources.size(), 3);
}

TEST(CudaSource, ASumOverAnyLengthNeedsFewKernels) {
  std::set<std::string> sources;
  for (int length = 1000; length <= 3000; ++length)
    sources.insert(source_of(sum(exp(input({length})) * 2 + 1)));
  EXPECT_LE(sources.size(), 8);
}

TEST(CudaSource, HoldsRowsInRegistersAndSplitsLongReductions) {
  const auto report = [](const Array& y) { return plan({y}, {}, Target::cuda(90)).explain(); };
  EXPECT_THAT(report(nn::softmax(sample({4, 4096}).array)), HasSubstr("rows held in registers"));
  EXPECT_THAT(report(nn::softmax(input({128, 131072}))), HasSubstr("clusters of"));
  EXPECT_THAT(report(nn::softmax(input({64, 300000}))), HasSubstr("rows read again"));
  EXPECT_THAT(report(cumsum(input({1 << 22}), 0)), HasSubstr("chains of"));
  EXPECT_THAT(report(sum(sample({1 << 20}).array)), HasSubstr("split"));
}

#if SINTER_HAS_CUDA
void expect_compiles(const std::vector<Array>& results, int architecture,
                     std::set<std::string>& done) {
  for (const Step& step : plan(results, {}, Target::cuda(architecture)).steps()) {
    if (!done.insert(step.source).second) continue;
    EXPECT_NO_THROW(EXPECT_THAT(cuda::compile({step.source, architecture}), HasSubstr("sinter_")))
        << step.source.substr(step.source.rfind("namespace sinter::scalar {"));
  }
}

TEST(CudaSource, EveryScheduleCompiles) {
  std::set<std::string> done;
  for (const Shape& shape : reduction_shapes) {
    const Reductions results(sample(shape).array);
    expect_compiles(results.statistics(), 90, done);
    expect_compiles({results.softmax}, 90, done);
  }
}

TEST(CudaSource, EveryScanScheduleCompiles) {
  std::set<std::string> done;
  for (const Shape& shape : reduction_shapes) {
    const ScanResults results(sample(shape).array);
    expect_compiles({results.running, results.peak}, 90, done);
    expect_compiles({results.drawdown, results.from_top}, 90, done);
  }
}

TEST(CudaSource, GathersAndScattersCompile) {
  std::set<std::string> done;
  const Array indices = input({9}, int32);
  for (const DType dtype :
       {bool_, int8, uint32, int64, bfloat16, float32, float64, complex64, complex128}) {
    Array a = input({5, 4}, dtype);
    const Array values = pad(a, {{2, 2}, {0, 0}});
    a.at(indices) += values;
    a.at(indices).maximum(values);
    if (dtype == float32) a.at(indices) = values(indices);
    if (dtype == bfloat16) a.at(indices) *= values;
    expect_compiles({a}, dtype == int8 ? 75 : 90, done);
  }
}

TEST(CudaSource, SortsCompile) {
  using Case = std::tuple<DType, calls::Sort::Settings, int>;
  for (const auto& [dtype, how, architecture] : {Case{bool_, {}, 75},
                                                 {int16, {.descending = true}, 120},
                                                 {bfloat16, {.gives_positions = true}, 90},
                                                 {float32, {.descending = true}, 90},
                                                 {uint64, {.gives_positions = true}, 90},
                                                 {complex128, {true, true}, 90}}) {
    const std::vector sorted =
        graph::make_call(calls::Sort(how), {input({1, itemsize(dtype) > 8 ? 3000 : 5000}, dtype)});
    const passes::Plan made =
        make_plan(passes::capture(graph::Walk(sorted)).program, {}, {architecture});
    const std::vector<cuda::Generated> kernels = cuda::generate(made, launches(made).back());
    ASSERT_EQ(kernels.size(), 2);
    for (const cuda::Generated& kernel : kernels) {
      EXPECT_THAT(cuda::compile({kernel.complete_source(), architecture}), HasSubstr("sinter_"));
    }
  }
}

TEST(CudaSource, SplitKeysCompileForOlderAndNewerGpus) {
  for (const int architecture : {75, 120}) {
    const Array q = input({1, 4, 1, 64}, bfloat16), k = input({1, 2, 5000, 64}, bfloat16);
    std::set<std::string> done;
    expect_compiles({nn::attention(q, k, k)}, architecture, done);
  }
}

TEST(CudaSource, ProductsCompile) {
  std::set<std::string> done;
  for (const DType dtype : {float16, complex128}) {
    const Array tiny = input({20, 16, 16}, dtype), large = input({70, 70}, dtype),
                factor = input({8, 8}, dtype);
    expect_compiles({gemm(tiny, tiny, tiny, {.alpha = 2, .beta = 3}),
                     gemm_batched({large}, {large}, {large}, {.beta = 1})[0],
                     gemm_batched({factor}, {factor}, {})[0],
                     kron_matvec(std::vector(5, factor), input({1 << 15}, dtype))},
                    75, done);
  }
}

TEST(CudaSource, DrawsCompile) {
  std::set<std::string> done;
  random::Generator g(1);
  const Shape shape{1001, 1001};
  expect_compiles({g.normal(shape, float32) + g.normal(shape) + g.integers(0, 1LL << 40, shape)},
                  75, done);
}

TEST(CudaSource, CompilesForTheOldestAndNewestArchitectures) {
  for (const int architecture : {75, 120}) {
    std::set<std::string> done;
    const Array x = sample({3, 200001, 1}, bfloat16).array;
    expect_compiles(Reductions(x).statistics(), architecture, done);
    expect_compiles({(x * 2).astype(float16), sum(ones({3, 1LL << 31}, bool_), 1)}, architecture,
                    done);
  }
}

TEST(CudaSource, SchedulesOfLargeKernelsCompileForEveryGeneration) {
  const Array square = input({2048, 2049}), centres = input({64, 8});
  const std::vector results{
      nn::softmax(input({64, 100003}, bfloat16)),
      nn::softmax(input({1 << 18, 5})),
      nn::softmax(input({32, 300000}, float16)),
      cumsum(input({1 << 22}), 0),
      transpose(square) * 2,
      argmin(sum(sinter::square(expand_dims(input({1 << 16, 8}), 1) - centres), -1), 1)};
  for (const int architecture : {75, 80, 100, 120}) {
    std::set<std::string> done;
    for (const Array& result : results) expect_compiles({result}, architecture, done);
  }
}

// An architecture that NVRTC does not know gives PTX, which can be read.
TEST(CudaSource, StatesStayOutOfLocalMemory) {
  const Array x = input({4, 1 << 19});
  for (const Array& result : {sum(x, 1), var(x, 0), argmax(x), cumsum(x.astype(float64), 1)}) {
    EXPECT_THAT(cuda::compile({source_of(result), 91}), Not(HasSubstr(".local")));
  }
}

// Unrolled branches can take NVRTC many seconds.
TEST(CudaSource, IntegerDivisionDoesNotBranch) {
  const Array x = input({1 << 19}, int32);
  const auto branches = [](const Array& result) {
    const std::string ptx = cuda::compile({source_of(result), 91});
    int count = 0;
    for (std::size_t at = ptx.find("bra"); at != ptx.npos; at = ptx.find("bra", at + 1)) ++count;
    return count;
  };
  EXPECT_LE(branches(x % 3 + floor_divide(x, 5) + fmod(x, 7)), branches(x + 1) + 4);
}

TEST(CudaSource, UsesSixteenByteAccessesAndNoContraction) {
  for (const DType dtype : {uint8, float16, float32, float64}) {
    const Array a = ones({1003}, dtype), b = zeros({1003}, dtype);
    eval(a, b);
    const std::string ptx = cuda::compile({source_of(a * b + a), 91});
    EXPECT_THAT(ptx, ::testing::ContainsRegex("ld.global.(nc.)?(v4.[a-z]32|v2.[a-z]64)")) << dtype;
    EXPECT_THAT(ptx, ::testing::ContainsRegex("st.global.(v4.[a-z]32|v2.[a-z]64)")) << dtype;
    EXPECT_THAT(ptx, Not(HasSubstr("fma."))) << dtype;
  }
}
#endif

}  // namespace
}  // namespace sinter::testing
