// Loops over slices of changing length, which share a few plans for padded arrays.
#include <algorithm>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;
using Element = std::function<double(int64_t)>;

constexpr int64_t side = 70;

double total(int64_t count, const Element& term) {
  double so_far = 0;
  for (int64_t i = 0; i < count; ++i) so_far += term(i);
  return so_far;
}

// A step of a loop, and the elements that it must give.
struct Case {
  const char* name;
  std::function<std::pair<Array, Values>(int64_t length)> step;
};

std::vector<Case> cases() {
  const Sample m = sample({side, side}, float64), v = sample({side}, float64, 2);
  const Array a = m.array, x = v.array;
  const auto at = [m](int64_t row, int64_t column) { return m[row * side + column]; };
  const auto first = [](int64_t n) { return Slice{0, n}; };
  const auto last = [](int64_t n) { return Slice{side - n, side}; };
  return {
      {"sums of short rows",
       [=](int64_t n) {
         return std::pair(sum(a(_, last(n)) + 1, 1), tabulate(side, [&](int64_t r) {
                            return total(n, [&](int64_t c) { return at(r, side - n + c) + 1; });
                          }));
       }},
      {"sums of a square's columns",
       [=](int64_t n) {
         return std::pair(sum(a(first(n), last(n)), 0), tabulate(n, [&](int64_t c) {
                            return total(n, [&](int64_t r) { return at(r, side - n + c); });
                          }));
       }},
      {"means of a few rows",
       [=](int64_t n) {
         return std::pair(mean(a(first(n), _), 1), tabulate(n, [&](int64_t r) {
                            return total(side, [&](int64_t c) { return at(r, c); }) / side;
                          }));
       }},
      {"a centred slice",
       [=](int64_t n) {
         const double middle = total(n, [&](int64_t i) { return v[i]; }) / static_cast<double>(n);
         return std::pair(x(first(n)) - mean(x(first(n))),
                          tabulate(n, [&](int64_t i) { return v[i] - middle; }));
       }},
      {"a pivot",
       [=](int64_t n) {
         const auto found = std::max_element(v.host.end() - n, v.host.end()) - v.host.end() + n;
         return std::pair(argmax(x(last(n)) - 9), Values{static_cast<double>(found)});
       }},
      {"a scan of a flip",
       [=](int64_t n) {
         return std::pair(cumsum(flip(x(first(n)))), tabulate(n, [&](int64_t i) {
                            return total(i + 1, [&](int64_t j) { return v[n - 1 - j]; });
                          }));
       }},
      {"a gather",
       [=](int64_t n) {
         return std::pair(x(arange(n) * 3 % side),
                          tabulate(n, [&](int64_t i) { return v[i * 3 % side]; }));
       }},
      {"an update of the trailing block",
       [=](int64_t n) {
         Array b = a + 0;
         eval(b);
         b.at(last(n), last(n)) -= b(last(n), 0, newaxis) * b(0, last(n));
         return std::pair(b, tabulate(side * side, [&](int64_t i) {
                            const int64_t r = i / side, c = i % side;
                            return m[i] - (std::min(r, c) >= side - n ? at(r, 0) * at(0, c) : 0);
                          }));
       }},
      {"a shift within an array",
       [=](int64_t n) {
         Array y = x + 0;
         eval(y);
         y.at(Slice{1, n + 1}) = y(first(n));
         return std::pair(
             y, tabulate(side, [&](int64_t i) { return v[i >= 1 && i <= n ? i - 1 : i]; }));
       }},
      {"a matrix times a slice",
       [=](int64_t n) {
         return std::pair(matmul(a(last(n), first(n)), x(first(n))), tabulate(n, [&](int64_t r) {
                            return total(n, [&](int64_t c) { return at(side - n + r, c) * v[c]; });
                          }));
       }},
  };
}

void check_loop(const Case& loop, int64_t from, int64_t to, int64_t most_plans) {
  reset_stats();
  for (int64_t n = from; n != to; n += from < to ? 1 : -1) {
    const auto [result, expected] = loop.step(n);
    ASSERT_TRUE(matches(result, expected, 1e-12)) << loop.name << " at length " << n;
  }
  EXPECT_LE(stats().plan_misses, most_plans) << loop.name << " from " << from;
}

SINTER_DEVICE_SUITE(Padding);

TEST_P(Padding, AGrowingOrShrinkingSliceTakesAHandfulOfPlans) {
  for (const Case& loop : cases()) {
    check_loop(loop, 1, side, 8);
    check_loop(loop, side - 1, 0, 2);
  }
}

TEST_P(Padding, ResultsKeepTheirOwnLengths) {
  const Sample x = sample({side, 3});
  std::vector<Array> kept;
  for (int64_t n = 20; n < 28; ++n) eval(kept.emplace_back(2 * x.array(Slice{0, n})));
  for (int64_t n = 20; const Array& result : kept) {
    EXPECT_EQ(result.shape(), (Shape{n, 3}));
    const Element doubled = [&](int64_t i) { return 2 * x[i]; };
    EXPECT_TRUE(matches(result, tabulate(3 * n, doubled)));
    EXPECT_TRUE(matches(sum(result), {total(3 * n++, doubled)}));
  }
}

// First both lengths vary, then only one, and then the other happens to be the capacity.
TEST_P(Padding, ALengthThatEqualsACapacityIsNotTakenForPadding) {
  const Array a = ones({2000}, int32), b = full({2000}, 10000, int32);
  eval(a, b);
  const auto check = [&](std::int64_t n, std::int64_t m) {
    const Array total = sum(a(Slice{0, n})) + sum(b(Slice{0, m}));
    EXPECT_EQ(total.item<std::int64_t>(), n + 10000 * m);
  };
  for (std::int64_t n = 20; n < 26; ++n) check(n, n);
  for (const std::int64_t m : {1500, 1024, 27}) {
    for (std::int64_t n = 26; n < 32; ++n) check(n, m);
  }
}

// Beside a slice whose capacity would be 1024, which is an extent only inside `work`.
void expect_whole(const std::function<Array()>& work, double expected) {
  const Array a = ones({100}, float64);
  eval(a);
  for (int n = 50; n < 57; ++n)
    EXPECT_TRUE(matches(work() + sum(a(Slice{0, n})), {expected + n}, 1e-9));
}

TEST_P(Padding, AnAxisInsideACompiledFunctionIsNotTakenForPadding) {
  const Compiled triangle =
      compile([](const Arrays& in) -> Arrays { return {sum(cumsum(reshape(in[0], {1024}), 0))}; });
  const Array square = ones({32, 32}, float64);
  reset_stats();
  expect_whole([&] { return triangle({square})[0]; }, 1024 * 1025 / 2.0);
  EXPECT_LE(stats().plan_misses, 6);
}

TEST_P(Padding, AnAxisThatACallMakesIsNotTakenForPadding) {
  const Array q = ones({1, 4, 256, 8}, float64), k = ones({1, 1, 20, 8}, float64);
  const auto by_name = [&](const Arrays& v) { return sum(nn::attention(q, k, v[0])); };
  expect_whole([&] { return sum(grad(by_name, {k})[0]); }, 1024 * 8);

  const Array x = ones({32, 32, 2, 3, 8}, float64);
  expect_whole([&] { return sum(matmul(nn::softmax(matmul(x, matrix_transpose(x))), x)); },
               1024 * 48);
}

TEST_P(Padding, LongSlicesShareAPlanToo) {
  const Sample x = sample({300'000}, float64);
  double so_far = total(290'000, [&](int64_t i) { return x[i]; });
  reset_stats();
  for (int64_t n = 290'000; n < 290'008; so_far += x[n++])
    EXPECT_TRUE(matches(sum(x.array(Slice{0, n})), {so_far}));
  EXPECT_LE(stats().plan_misses, 3);
}

SINTER_EMULATED_SUITE(EmulatedPadding, sm_90);

TEST_P(EmulatedPadding, RowsAndColumnsStopAtTheirLengths) {
  const std::vector<Case> all = cases();
  for (const std::size_t chosen : {0U, 1U, 7U}) check_loop(all[chosen], side - 9, side - 1, 6);
}

}  // namespace
}  // namespace sinter::testing
