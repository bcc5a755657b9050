#include <algorithm>
#include <limits>

#include "tests/passes/schedule/schedule_cases.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Scans);

// The samples' running sums stay small enough to be exact, in any order.
void check_scans(const Shape& shape, DType dtype) {
  SCOPED_TRACE(to_string(shape));
  const Sample x = sample(shape, dtype);
  const auto length = static_cast<std::size_t>(shape[1]),
             inner = static_cast<std::size_t>(shape[2]);
  Values running = x.host, peak = x.host, drawdown(x.host.size() / length), from_top = x.host;
  for (std::size_t row = 0; row < drawdown.size(); ++row) {
    const std::size_t first = row / inner * length * inner + row % inner,
                      end = first + length * inner;
    double highest = running[first];
    for (std::size_t at = first + inner; at < end; at += inner) {
      running[at] += running[at - inner];
      peak[at] = std::max(peak[at], peak[at - inner]);
      highest = std::max(highest, running[at]);
      drawdown[row] = std::max(drawdown[row], highest - running[at]);
    }
    for (std::size_t at = first; at < end; at += inner) from_top[at] = highest - running[at];
  }

  const ScanResults got(x.array);
  eval(got.running, got.peak);
  EXPECT_TRUE(matches(got.running, running));
  EXPECT_TRUE(matches(got.peak, peak));
  EXPECT_TRUE(matches(got.drawdown, drawdown));
  EXPECT_TRUE(matches(got.from_top, from_top));
}

TEST_P(Scans, Float32OnEverySchedule) {
  for (const Shape& shape : reduction_shapes) check_scans(shape, float32);
}

TEST_P(Scans, Float64OnEverySchedule) {
  for (const Shape& shape : reduction_shapes) check_scans(shape, float64);
}

TEST_P(Scans, KeepTheirOrderThroughViews) {
  const Sample x = sample({60, 70});
  double total = 0;
  EXPECT_TRUE(matches(cumsum(transpose(x.array)),
                      tabulate(4200, [&](auto at) { return total += x[at % 60 * 70 + at / 60]; })));
  total = 0;
  EXPECT_TRUE(matches(cumsum(flip(x.array)),
                      tabulate(4200, [&](auto at) { return total += x[4199 - at]; })));
}

TEST_P(Scans, AComplexProductStartsFromItsFirstElement) {
  const double inf = std::numeric_limits<double>::infinity();
  const Array product = cumprod(array({std::complex(inf, 1.0), std::complex(2.0, 1.0)}));
  EXPECT_TRUE(matches(real(product), {inf, inf}));
  EXPECT_TRUE(matches(imag(product), {1, inf}));
}

TEST_P(Scans, LongSumsAreAccurateAndRepeat) {
  const auto run = [] { return cumsum(full({5000000}, 0.1, float32)); };
  EXPECT_TRUE(
      matches(run(), tabulate(5000000, [](auto i) { return double(i + 1) * double(0.1F); }), 1e-6));
  EXPECT_EQ(run().to_bytes(), run().to_bytes());
}

}  // namespace
}  // namespace sinter::testing
