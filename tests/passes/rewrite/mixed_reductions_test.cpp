// Reductions of whole matrices that differ in layout.
#include <algorithm>
#include <cmath>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;

constexpr int64_t rows = 1030, columns = 1101;

TEST(MixedReductionPlans, TakeTheRowsFirst) {
  const Array a = input({rows, columns}), b = input({columns, rows});
  for (const Array& result : {sum(a * transpose(b)), max(abs(a - transpose(b)))})
    EXPECT_EQ(plan({result}, {}, Target::cuda(90)).steps().size(), 2);
  EXPECT_EQ(plan({sum(a * a)}, {}, Target::cuda(90)).steps().size(), 1);
}

SINTER_DEVICE_SUITE(MixedReductions);

TEST_P(MixedReductions, AgreeWithPlainLoops) {
  const Sample a = sample({rows, columns}, float64), b = sample({columns, rows}, float64, 2);
  double total = 0, greatest = 0;
  for (int64_t i = 0; i < rows * columns; ++i) {
    const double other = b[i % columns * rows + i / columns];
    total += a[i] * other;
    greatest = std::max(greatest, std::abs(a[i] - other));
  }
  EXPECT_TRUE(matches(sum(a.array * transpose(b.array)), {total}, 1e-12));
  EXPECT_TRUE(matches(max(abs(a.array - transpose(b.array))), {greatest}));
}

TEST_P(MixedReductions, SurviveRowsThatOverflow) {
  constexpr double large = 0x1p126;
  Array a = zeros({rows, columns}, float32);
  a.at(0, Slice{_, 8}) = large;
  a.at(1, Slice{_, 7}) = -large;
  const Array b = ones({columns, rows}, float32) + 0;
  eval(a, b);
  EXPECT_TRUE(matches(sum(a * transpose(b)), {large}));
}

}  // namespace
}  // namespace sinter::testing
