// Each allocation, compilation and call that an evaluation makes is failed in turn.
#include "tests/support/faults.hpp"

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

struct Problem {
  std::vector<Array> results;
  std::vector<Values> expected;
};

// Makes a graph afresh. Each `variant` is a new plan, with a kernel that is new too.
using MakeProblem = std::function<Problem(int variant)>;

// The same values, by way of a kernel whose ops spell out the number.
Array by_a_new_kernel(Array x, int variant) {
  for (int bits = variant + 1; bits > 0; bits /= 2) x = bits % 2 == 0 ? x + 0 : x * 1;
  return x;
}

// The first step overwrites an input that nothing else holds, and the last write is not one that
// can be done twice.
Problem overwriting(int variant) {
  Sample x = sample({48, 48});
  const Array identity = eye(48, float32);
  const Array rows = array({3, 3, 7});
  const Array bias = ones({48}, float32);
  eval(identity, bias);
  Array a = std::move(x.array);
  a.at(rows) += 1;
  const Array product = matmul(a * 2, identity) + bias;
  const Array shuffled = sort(flip(by_a_new_kernel(product, variant), 0)(_, 0), 0);
  const auto element = [&](auto i) { return 2 * (x[i] + 2 * (i / 48 == 3) + (i / 48 == 7)) + 1; };
  Values column = tabulate(48, [&](auto row) { return element(48 * row); });
  std::ranges::sort(column);
  return {{matmul(product, identity), shuffled}, {tabulate(2304, element), column}};
}

Problem layers(int /*variant*/) {
  Sample x = sample({2, 4, 8, 8});
  const Array weights = reshape(eye(4, float32), {4, 4, 1, 1});
  const Array pooled = nn::avg_pool(nn::conv(std::move(x.array) + 1, weights), {1, 1});
  return {{pooled * 2}, {tabulate(512, [&](auto i) { return 2 * (x[i] + 1); })}};
}

Problem transforms_and_solvers(int /*variant*/) {
  const Sample x = sample({2, 12, 12});
  const Array twice = 2 * flip(eye(12, float32), 0);
  const Array reversed = linalg::solve(twice, x.array);
  const Array one = linalg::svdvals(twice)(0) - linalg::cholesky(eye(12, float32))(0, 0);
  const Array again = 2 * one * fft::irfft2(fft::rfft2(flip(reversed, 1)));
  return {{round(64 * again) / 64}, {tabulate(288, [&](auto i) { return x[i]; })}};
}

// Each call gives back what it is given.
Problem sparse_products_recurrences_and_filters(int /*variant*/) {
  constexpr std::int64_t length = 600;
  Sample x = sample({length});
  const Array none = zeros({length}, float32), impulse = (arange(301) == 150).astype(float32);
  const auto identity = sparse::csr(none + 1, arange(length), arange(length + 1), {length, length});
  const Array scanned = linear_scan(none, matmul(identity, std::move(x.array) + 1));
  const Array solved = linalg::solve_tridiagonal(none, none + 1, none, scanned);
  return {{convolve(solved, impulse, ConvolveMode::same)},
          {tabulate(length, [&](auto i) { return x[i] + 1; })}};
}

// Many queries, and then one, take the mean of equal values.
Problem attention(int /*variant*/) {
  const Array keys = zeros({1, 2, 128, 64}, float16);
  const Array values = nn::attention(keys, keys, keys + 3);
  return {{nn::attention(keys(_, _, Slice{_, 1}), keys, values)}, {Values(128, 3)}};
}

// Returns the events that were failed.
std::set<std::string> fail_each_in_turn(const MakeProblem& make, bool with_new_plans, bool retry) {
  std::set<std::string> failed;
  eval(make(0).results);
  const std::int64_t bytes = stats().bytes_in_use;
  for (int turn = 0;; ++turn) {
    // A plan's events change as it becomes a CUDA graph, so each turn meets it at the same age.
    if (!with_new_plans) {
      const Problem first = make(0);
      const Fault empties_the_caches(0, "allocation");
      eval(first.results);
    }
    const Problem problem = make(with_new_plans ? turn + 1 : 0);
    std::string message;
    std::optional<Fault> fault(std::in_place, turn);
    try {
      eval(problem.results);
    } catch (const Error& error) {
      message = error.what();
    }
    const std::string event = fault->event();
    fault.reset();
    if (event.empty()) break;
    SCOPED_TRACE(event + ", the event of turn " + std::to_string(turn));
    failed.insert(event);
    // After some failures, such as that of a CUDA graph, there is another way.
    if (!message.empty()) {
      EXPECT_THAT(message, ::testing::StartsWith("eval: "));
      for (const Array& result : problem.results) EXPECT_FALSE(result.is_evaluated());
    }
    if (!retry) continue;
    // Other work in between takes whatever memory has been let go.
    eval(full({48, 48}, -1, float32), full({512}, -1, float32));
    for (std::size_t i = problem.results.size(); i-- > 0;)
      EXPECT_TRUE(matches(problem.results[i], problem.expected[i]));
  }
  eval(zeros({1}));
  EXPECT_EQ(stats().bytes_in_use, bytes);
  return failed;
}

SINTER_DEVICE_SUITE(Faults);

TEST_P(Faults, InAKnownPlanChangeNothingAndTheSameEvalThenWorks) {
  std::set<std::string> expected{"allocation", "launch"};
  if (GetParam().is_cuda())
    expected.insert({"cuLaunchKernelEx", "cublasGemmStridedBatchedEx_64", "cublasLtMatmul"});
  EXPECT_THAT(fail_each_in_turn(overwriting, false, true), ::testing::IsSupersetOf(expected));
}

TEST_P(Faults, InANewPlanDoLikewise) {
  const std::set<std::string> failed = fail_each_in_turn(overwriting, true, true);
  EXPECT_TRUE(failed.contains(GetParam().is_cuda() ? "cuModuleLoadData" : "allocation"));
}

TEST_P(Faults, InLayersDoLikewise) {
  const std::set<std::string> failed = fail_each_in_turn(layers, false, true);
  const bool uses_cudnn = plan(layers(0).results).explain().find("cuDNN conv") != std::string::npos;
  EXPECT_TRUE(failed.contains(uses_cudnn ? "cudnnBackendExecute" : "launch"));
}

TEST_P(Faults, InTransformsAndSolversDoLikewise) {
  std::set<std::string> expected{"allocation", "launch"};
  if (GetParam().is_cuda())
    expected.insert({"cufftXtExec", "cublasSgetrfBatched", "cusolverDnSpotrf"});
  EXPECT_THAT(fail_each_in_turn(transforms_and_solvers, false, true),
              ::testing::IsSupersetOf(expected));
}

TEST_P(Faults, InSparseProductsRecurrencesAndFiltersDoLikewise) {
  EXPECT_THAT(fail_each_in_turn(sparse_products_recurrences_and_filters, false, true),
              ::testing::IsSupersetOf(
                  {"allocation", GetParam().is_cuda() ? "cuLaunchKernelEx" : "launch"}));
}

TEST_P(Faults, InAttentionDoLikewise) {
  const bool uses_cudnn =
      plan(attention(0).results).explain().find("cuDNN attention") != std::string::npos;
  EXPECT_TRUE(fail_each_in_turn(attention, false, true)
                  .contains(uses_cudnn ? "cudnnBackendExecute" : "launch"));
}

TEST_P(Faults, LeakNothingIfTheResultsAreDropped) {
  EXPECT_TRUE(fail_each_in_turn(overwriting, false, false).contains("launch"));
}

TEST_P(Faults, ThatLastHoldUpOnlyTheResultsThatNeedTheStep) {
  const Problem problem = overwriting(0);
  eval(overwriting(0).results);
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Fault fault(attempt == 0 ? 2 : 0, "launch");
    EXPECT_THROW(eval(problem.results), DeviceError);
    EXPECT_EQ(sum(arange(4)).item<int>(), 6);
  }
  const Array more = problem.results[0] + 1;
  EXPECT_TRUE(matches(more - 1, problem.expected[0]));
  EXPECT_TRUE(matches(problem.results[1], problem.expected[1]));
}

}  // namespace
}  // namespace sinter::testing
