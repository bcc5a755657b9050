// Reductions of what a mask selects, which need no wait if they have an answer for no elements.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(MaskedReductions);

double total(const Values& v, double (*term)(double) = [](double x) { return x; }) {
  return std::transform_reduce(v.begin(), v.end(), 0.0, std::plus(), term);
}
double count(const Values& v) { return static_cast<double>(v.size()); }
double squares(const Values& v) {
  return total(v, [](double x) { return x * x; });
}
double spread(const Values& v) {
  return v.empty() ? 0 : squares(v) - total(v) * total(v) / count(v);
}

struct Case {
  const char* name;
  Array (*lazy)(const Array&, const Axes&);
  double (*plain)(const Values&);
};

#define CASE(call, answer)                                       \
  {#call, [](const Array& s, const Axes& axes) { return call; }, \
   [](const Values& v) -> double { return answer; }}

const Case cases[] = {
    CASE(sum(s, axes), total(v)),
    CASE(nansum(s, axes), total(v)),
    CASE(prod(s, axes), std::reduce(v.begin(), v.end(), 1.0, std::multiplies())),
    CASE(mean(s, axes), total(v) / count(v)),
    CASE(nanmean(s, axes), total(v) / count(v)),
    CASE(mean(s > 1, axes), total(v, [](double x) { return x > 1 ? 1.0 : 0.0; }) / count(v)),
    CASE(imag(mean(make_complex(1, s), axes)), total(v) / count(v)),
    CASE(count_nonzero(s, axes), total(v, [](double x) { return x != 0 ? 1.0 : 0.0; })),
    CASE(any(!isfinite(s) || s > 1, axes), std::ranges::any_of(v, [](double x) { return x > 1; })),
    CASE(all(isfinite(s), axes), std::isfinite(total(v))),
    CASE(var(s, axes), spread(v) / count(v)),
    CASE(stddev(s, axes, {.ddof = 1}), std::sqrt(spread(v) / std::max(count(v) - 1, 0.0))),
    CASE(nanvar(s, axes), spread(v) / count(v)),
    CASE(rms(s, axes), std::sqrt(squares(v) / count(v))),
    CASE(nanrms(s, axes), std::sqrt(squares(v) / count(v))),
    CASE(norm(s, {.axes = axes}), std::sqrt(squares(v))),
    CASE(norm(s, {.ord = 1, .axes = axes}), total(v, [](double x) { return std::abs(x); })),
    CASE(norm(s, {.ord = 4, .axes = axes}),
         std::pow(total(v, [](double x) { return std::pow(x, 4); }), 0.25)),
    CASE(norm(s, {.ord = INFINITY, .axes = axes}),
         std::accumulate(v.begin(), v.end(), 0.0,
                         [](double most, double x) { return std::max(most, std::abs(x)); })),
    CASE(vecdot(s, s, *axes.begin()), squares(v)),
};

// `x`, with NaN and infinities wherever `keep` is false.
Array poisoned(const Array& keep, const Array& x) {
  Array values = where(keep, x, where(x > 1, INFINITY, where(x < -1, -INFINITY, NAN)));
  eval(values);
  return values;
}

::testing::AssertionResult gives_with_no_wait(const Array& result, const Values& expected,
                                              double tolerance = 1e-12) {
  eval(result);
  const std::int64_t waits = stats().host_waits;
  auto verdict = waits == 0 ? matches(result, expected, tolerance)
                            : ::testing::AssertionFailure() << waits << " waits";
  reset_stats();
  return verdict;
}

TEST_P(MaskedReductions, IgnoreWhatIsLeftOut) {
  const Sample x = sample({6, 10}, float64), key = sample({6, 10}, float32, 2);
  reset_stats();
  for (const double least : {0.0, 9.0}) {
    Values kept;
    for (std::int64_t i = 0; i < 60; ++i) {
      if (key[i] > least) kept.push_back(x[i]);
    }
    const Array m = key.array > least, y = poisoned(m, x.array);
    for (const auto& [name, lazy, plain] : cases)
      EXPECT_TRUE(gives_with_no_wait(lazy(y(m), 0), {plain(kept)})) << name << " over " << least;
    EXPECT_TRUE(gives_with_no_wait(dot(y(m), y(m)), {squares(kept)}));
  }
}

TEST_P(MaskedReductions, GoDownOrAlongTheRowsThatAreKept) {
  const Sample x = sample({12, 3}, float64), key = sample({12}, float32, 2);
  const Array m = key.array > 0, y = poisoned(m(_, newaxis), x.array);
  std::vector<Values> columns(3);
  for (std::int64_t i = 0; i < 36; ++i) {
    if (key[i / 3] > 0) columns[static_cast<std::size_t>(i % 3)].push_back(x[i]);
  }
  reset_stats();
  for (const Case& one : cases) {
    const Values down{one.plain(columns[0]), one.plain(columns[1]), one.plain(columns[2])};
    EXPECT_TRUE(gives_with_no_wait(one.lazy(y(m), 0), down)) << one.name;
    Array along = zeros({12}, float64);
    along.at(m) = one.lazy(y(m), -1);
    const auto of_row = [&](auto i) {
      return key[i] > 0 ? one.plain({x[3 * i], x[3 * i + 1], x[3 * i + 2]}) : 0;
    };
    EXPECT_TRUE(gives_with_no_wait(along, tabulate(12, of_row))) << one.name;
  }
}

TEST_P(MaskedReductions, KeepOneAxisForTheMask) {
  const Array a = ones({2, 3, 4, 5}), m = tri(3, bool_)(_, {0, 1, 2, 2});
  const ReduceOptions kept{.keepdims = true};
  EXPECT_EQ(sum(a(_, m), kept).shape(), Shape(1, 1, 1));
  EXPECT_EQ(mean(a(_, m), 1, kept).shape(), Shape(2, 1, 5));
  EXPECT_EQ(var(a(_, m), {0, 1}).shape(), Shape{5});
  EXPECT_EQ(max(a(_, m), 0).shape(), Shape(7, 5));
  EXPECT_EQ(max(a(_, m), -1, kept).shape(), Shape(2, 7, 1));
}

TEST_P(MaskedReductions, SumsAndMeansReadTheArrayOnce) {
  const Array y = sample({1000}).array;
  for (const Array& result : {sum(y(y > 0)), mean(y(y > 0))}) {
    reset_stats();
    eval(result);
    EXPECT_EQ(stats().launches, 1);
    EXPECT_EQ(stats().bytes_moved, 4000 + 4);
  }
}

TEST_P(MaskedReductions, NeitherOverflowNorCancel) {
  const Array m = arange(700) % 7 < 3, sign = where(arange(700) % 7 == 0, -2, 1);
  const auto kept = [&](const Array& a) { return where(m, a, 1)(m); };
  const Array largest = full({700}, FLT_MAX, float32);
  reset_stats();
  EXPECT_TRUE(gives_with_no_wait(mean(kept(largest)), {FLT_MAX}, 1e-6));
  EXPECT_TRUE(gives_with_no_wait(var(kept(largest)), {0}, 0));
  EXPECT_TRUE(gives_with_no_wait(var(kept(full({700}, 1e9 + 0.1))), {0}, 0));
  EXPECT_TRUE(gives_with_no_wait(stddev(kept(sign * 1e300)), {std::sqrt(2) * 1e300}));
  EXPECT_TRUE(gives_with_no_wait(rms(kept(sign * 1e-300)) * 1e300, {std::sqrt(2)}));
  EXPECT_TRUE(gives_with_no_wait(mean(kept(full({700}, 60000, float16))), {60000}, 0));
  const Array offset = where(m, sign + (1LL << 62), 0);
  EXPECT_TRUE(gives_with_no_wait(var(flip(offset)(flip(m))), {2}));
}

TEST_P(MaskedReductions, PassOnWhatIsKept) {
  const Array y = array<double>({1, NAN, 3, INFINITY});
  const Array with_nan = array({true, true, true, false}), with_infinity = !isnan(y);
  reset_stats();
  EXPECT_TRUE(gives_with_no_wait(mean(y(with_nan)), {NAN}));
  EXPECT_TRUE(gives_with_no_wait(var(y(with_nan)), {NAN}));
  EXPECT_TRUE(gives_with_no_wait(nanmean(y(with_nan)), {2}));
  EXPECT_TRUE(gives_with_no_wait(nanvar(y(with_nan)), {1}));
  EXPECT_TRUE(gives_with_no_wait(mean(y(with_infinity)) == INFINITY, {1}));
  EXPECT_TRUE(gives_with_no_wait(var(y(with_infinity)), {NAN}));
  EXPECT_TRUE(gives_with_no_wait(var(y(isfinite(y)), {.ddof = 2}) == INFINITY, {1}));
}

}  // namespace
}  // namespace sinter::testing
