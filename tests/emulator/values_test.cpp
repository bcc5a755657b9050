// Generated kernels of each kind, on emulated GPUs, against plain loops.
#include <numeric>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/lines.hpp"

namespace sinter::testing {
namespace {

SINTER_EMULATED_SUITE(EmulatedValues, sm_75, sm_90);

TEST_P(EmulatedValues, Elementwise) {
  for (const DType dtype : {float16, float32}) {
    for (const int length : {7, 1024, 100003}) {
      const Sample a = sample({length}, dtype, 1), b = sample({length}, dtype, 2);
      EXPECT_TRUE(matches(a.array * 2 - b.array,
                          tabulate(length, [&](auto i) { return a[i] * 2 - b[i]; })));
    }
  }
}

TEST_P(EmulatedValues, RowReduction) {
  const Sample x = sample({101, 1001, 1});
  EXPECT_TRUE(matches(sum(x.array, 1), reduce_lines(x, plain::sum)));
}

TEST_P(EmulatedValues, ColumnReduction) {
  const Sample x = sample({2, 301, 170});
  EXPECT_TRUE(matches(sum(x.array, 1), reduce_lines(x, plain::sum)));
}

TEST_P(EmulatedValues, SplitReduction) {
  const Sample x = sample({1, 300001, 1});
  const Array total = sum(x.array, 1);
  const cuda::Grid grid = eval_as_one_kernel({total}).grid;
  EXPECT_GT(grid.blocks, 1);
  EXPECT_TRUE(matches(total, reduce_lines(x, plain::sum)));
}

// With more multiprocessors than rows, a cluster is worth its cost.
SINTER_EMULATED_SUITE(FewRows, passes::Hardware{75, 16}, passes::Hardware{90, 16});

TEST_P(FewRows, ALongRowTakesAClusterOrASecondRead) {
  const Sample x = sample({2, 40001, 1});
  const Array y = nn::softmax(x.array, 1);
  const cuda::Generated kernel = eval_as_one_kernel({y});
  const bool has_clusters = GetParam().architecture >= 90;
  EXPECT_EQ(kernel.grid.cluster > 1, has_clusters);
  EXPECT_EQ(kernel.function.find("SumExp") == std::string::npos, has_clusters);
  EXPECT_TRUE(matches(y, map_lines(x, plain::softmax), 1e-10));
}

TEST_P(EmulatedValues, Scan) {
  for (const int length : {1000, 100003}) {
    const Sample x = sample({length});
    Values expected(x.host.size());
    std::partial_sum(x.host.begin(), x.host.end(), expected.begin());
    EXPECT_TRUE(matches(cumsum(x.array, 0), expected));
  }
}

TEST_P(EmulatedValues, Scatter) {
  for (const DType dtype : {int8, float32}) {
    Array counts = input({7}, dtype);
    counts.at(arange(500) % 7) += 1;
    EXPECT_TRUE(matches(counts, {72, 72, 72, 71, 71, 71, 71}));
  }
  Array latest = input({7});
  latest.at(arange(500) % 7) = arange(500, float32);
  EXPECT_TRUE(matches(latest, {497, 498, 499, 493, 494, 495, 496}));
}

TEST_P(EmulatedValues, ABadIndexReachesTheHost) {
  const Array picked = take(sample({5}).array, arange(6));
  EXPECT_THROW(picked.to_bytes(), IndexError);
}

// No thread may take the result for the index.
TEST_P(EmulatedValues, OneElementMayOverwriteItsOwnIndex) {
  const Array table = array({100.5, 101.5, 102.5});
  Array at = array<std::int64_t>({2});
  const void* const place = storage_of(at).data();
  at = table(at);
  EXPECT_EQ(storage_of(at).data(), place);
  EXPECT_TRUE(matches(at, {102.5}));

  const Array by_mask = table(table == 101.5);  // Its position is not checked.
  EXPECT_TRUE(matches(by_mask, {101.5}));

  Array states = array({0, 1, 2});
  states.at(1) = array({70, 80, 90})(states(1));
  EXPECT_TRUE(matches(states, {0, 80, 2}));
}

TEST_P(EmulatedValues, ALibraryCallIsRefused) {
  const Array square = input({64, 64});
  EXPECT_THAT([&] { eval(matmul(square, square)); },
              ::testing::ThrowsMessage<emulator::Refusal>(::testing::HasSubstr("has no library")));
}

}  // namespace
}  // namespace sinter::testing
