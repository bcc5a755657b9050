// Generated kernels of each kind, on emulated GPUs, against plain loops.
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_EMULATED_SUITE(EmulatedValues, sm_75, sm_90);

// The sums over the middle axis of a sample with three.
Values middle_sums(const Sample& x) {
  const std::int64_t length = x.array.shape()[1], inner = x.array.shape()[2];
  return tabulate(x.array.size() / length, [&](std::int64_t row) {
    double total = 0;
    for (std::int64_t i = 0; i < length; ++i)
      total += x[(row / inner * length + i) * inner + row % inner];
    return total;
  });
}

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
  EXPECT_TRUE(matches(sum(x.array, 1), middle_sums(x)));
}

TEST_P(EmulatedValues, ColumnReduction) {
  const Sample x = sample({2, 301, 170});
  EXPECT_TRUE(matches(sum(x.array, 1), middle_sums(x)));
}

TEST_P(EmulatedValues, SplitReduction) {
  const Sample x = sample({1, 300001, 1});
  const Array total = sum(x.array, 1);
  const cuda::Grid grid = eval_as_one_kernel({total}).grid;
  EXPECT_GT(grid.blocks_x * grid.blocks_y, 1);
  EXPECT_TRUE(matches(total, middle_sums(x)));
}

TEST_P(EmulatedValues, Softmax) {
  constexpr std::int64_t length = 25000;
  const Sample x = sample({4, length});
  Values totals(4);
  for (std::int64_t at = 0; at < 4 * length; ++at)
    totals[std::size_t(at / length)] += std::exp(x[at]);
  EXPECT_TRUE(matches(nn::softmax(x.array, 1) * length,
                      tabulate(4 * length,
                               [&](auto at) {
                                 return std::exp(x[at]) / totals[std::size_t(at / length)] * length;
                               }),
                      1e-5));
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

TEST_P(EmulatedValues, ALibraryCallIsRefused) {
  const Array square = input({64, 64});
  EXPECT_THAT([&] { eval(matmul(square, square)); },
              ::testing::ThrowsMessage<DeviceError>(::testing::HasSubstr("has no library")));
}

}  // namespace
}  // namespace sinter::testing
