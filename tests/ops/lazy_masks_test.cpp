// Work under a mask: its values, and when it waits for the host.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <thread>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(LazyMasks);

// The counts are those since the last reset, and include the evaluation of `a`.
::testing::AssertionResult takes(const Array& a, std::int64_t waits, std::int64_t launches = -1) {
  eval(a);
  const Stats counts = stats();
  if (counts.host_waits == waits && (launches < 0 || counts.launches == launches))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << counts.host_waits << " waits and " << counts.launches << " launches";
}

Values positives(const Sample& x) {
  Values kept;
  std::ranges::copy_if(x.host, std::back_inserter(kept), [](double v) { return v > 0; });
  return kept;
}

TEST_P(LazyMasks, AWriteOfTheSelectionIsOneKernel) {
  const Sample x = sample({20, 30}), w = sample({20, 30}, float32, 2);
  Array z = x.array;
  const Array m = w.array > 0;
  reset_stats();
  z.at(m) = z(m) * z(m) - 1;
  z.at(m) += w.array(m) * 2;
  EXPECT_TRUE(takes(z, 0, 1));
  EXPECT_TRUE(matches(
      z, tabulate(600, [&](auto i) { return w[i] > 0 ? x[i] * x[i] - 1 + w[i] * 2 : x[i]; })));
}

TEST_P(LazyMasks, EachStepOfMandelbrotIsOneKernel) {
  constexpr int steps = 8;
  const Sample re = sample({24}, float64), im = sample({16}, float64, 2);
  const Array c = re.array + std::complex<double>(0, 1) * im.array(_, newaxis);
  Array z = zeros_like(c), count = zeros(c.shape(), int64);
  eval(c, z, count);
  reset_stats();
  for (int s = 0; s < steps; ++s) {
    const Array inside = abs(z) < 2;
    count.at(inside) = s;
    z.at(inside) = z(inside) * z(inside) + c(inside);
    eval(z, count);
  }
  EXPECT_TRUE(takes(count, 0, steps));
  EXPECT_TRUE(matches(count, tabulate(16 * 24, [&](auto i) {
                        std::complex<double> point;
                        int last = 0;
                        for (int s = 0; s < steps && std::abs(point) < 2; last = s++)
                          point = point * point + std::complex(re[i % 24], im[i / 24]);
                        return last;
                      })));
}

TEST_P(LazyMasks, ElementwiseFunctionsDoNotWait) {
  const std::pair<Array (*)(const Array&), double (*)(double)> functions[] = {
      {[](const Array& s) { return log(s); }, [](double v) { return std::log(v); }},
      {[](const Array& s) { return pow(s, -1.5); }, [](double v) { return std::pow(v, -1.5); }},
      {[](const Array& s) { return 1 - copy(s); }, [](double v) { return 1 - v; }},
      {[](const Array& s) { return s * array(3.0); }, [](double v) { return v * 3; }},
      {[](const Array& s) { return where(s > 1, s, 7); }, [](double v) { return v > 1 ? v : 7; }},
      {[](const Array& s) { return clip(s, 0.5, 1); },
       [](double v) { return std::clamp(v, 0.5, 1.0); }},
      {[](const Array& s) { return 9 % (s * 64).astype(int32); },
       [](double v) { return std::fmod(9, v * 64); }},
      {[](const Array& s) { return imag(make_complex(1, s)) + imag(s); },
       [](double v) { return v; }},
      {[](const Array& s) { return bit_cast(bit_cast(s, int64) + (1LL << 52), float64); },
       [](double v) { return 2 * v; }},
      {[](const Array& s) { return nn::silu(s); }, [](double v) { return v / (1 + std::exp(-v)); }},
      {[](const Array& s) { return logaddexp(s, s); }, [](double v) { return v + std::log(2); }},
      {[](const Array& s) { return isclose(s, 1) || s < 0.5; },
       [](double v) { return v == 1 || v < 0.5 ? 1.0 : 0.0; }},
      {[](const Array& s) {
         Array t = s;
         return ++(t *= s);
       },
       [](double v) { return v * v + 1; }}};
  const Sample x = sample({300}, float64);
  for (int place = 0; const auto& function : functions) {
    SCOPED_TRACE(place++);
    Array z = x.array;
    reset_stats();
    z.at(z > 0) = function.first(z(z > 0));
    EXPECT_TRUE(takes(z, 0, 1));
    const auto expected = [&](auto i) { return x[i] > 0 ? function.second(x[i]) : x[i]; };
    EXPECT_TRUE(matches(z, tabulate(300, expected), 1e-13));
  }
}

TEST_P(LazyMasks, CompoundWritesKeepTheirDtypes) {
  const Array m = array({true, false, true});
  Array bytes = array({100, 100, -100}).astype(int8), halves = array({1, 2, 3}).astype(float16);
  const Array wide = array({100, 1, 1000});
  reset_stats();
  bytes.at(m) += wide(m);
  halves.at(m) /= array({4.0, 0.0, 2.0})(m);
  halves.at(m).maximum(halves(m) * 4 - 2);
  EXPECT_ERROR(bytes.at(m) -= halves(m), DTypeError, "at -=");
  EXPECT_TRUE(takes(bytes, 0));
  EXPECT_TRUE(matches(bytes, {-56, 100, -124}));
  EXPECT_TRUE(matches(halves, {0.25, 2, 4}));
}

TEST_P(LazyMasks, AMaskOfSomeAxesBroadcastsAlongTheRest) {
  const Sample p = sample({40, 3}), life = sample({40}, float32, 2), g = sample({3}, float32, 3);
  const Array alive = life.array > 0;
  Array rows = p.array, columns = transpose(p.array), reset = p.array;
  reset_stats();
  rows.at(alive) = rows(alive, _) * life.array(alive, newaxis) + g.array;
  rows.at(alive, 1) -= life.array(alive);
  columns.at(_, alive) = columns(_, alive) * g.array(_, newaxis) + life.array(alive);
  reset.at(alive) = g.array;
  eval(rows, columns, reset);
  EXPECT_EQ(stats().host_waits, 0);
  EXPECT_TRUE(matches(rows, tabulate(120, [&](auto i) {
                        const double t = life[i / 3];
                        return t > 0 ? p[i] * t + g[i % 3] - (i % 3 == 1 ? t : 0) : p[i];
                      })));
  EXPECT_TRUE(matches(transpose(columns), tabulate(120, [&](auto i) {
                        return life[i / 3] > 0 ? p[i] * g[i % 3] + life[i / 3] : p[i];
                      })));
  EXPECT_TRUE(
      matches(reset, tabulate(120, [&](auto i) { return life[i / 3] > 0 ? g[i % 3] : p[i]; })));
}

TEST_P(LazyMasks, AskingForTheShapeWaitsOnce) {
  const Sample x = sample({10, 10});
  const Values kept = positives(x);
  reset_stats();
  const Array s = x.array(x.array > 0), doubled = s * 2;
  EXPECT_EQ(s.dtype(), float32);
  EXPECT_EQ(s.ndim(), 1);
  EXPECT_EQ(s.device(), GetParam());
  EXPECT_FALSE(s.is_evaluated());
  EXPECT_EQ(stats().host_waits + stats().launches, 0);
  EXPECT_EQ(s.size(), std::ssize(kept));
  EXPECT_TRUE(takes(doubled - s, 1));
  EXPECT_TRUE(matches(doubled - s, kept));
}

TEST_P(LazyMasks, ASelectionIsAValue) {
  Array a = array({1, -2, 3}), m = a > 0;
  const Array s = a(m);
  a.at(0) = 9;
  m.at(1) = true;
  eval(a, m);
  EXPECT_TRUE(matches(s, {1, 3}));
}

TEST_P(LazyMasks, ACompactedSelectionLetsGoOfItsSource) {
  const Array m = arange(1 << 16) == 5;
  const std::int64_t before = stats().bytes_in_use;
  const Array s = input({1 << 16}, float64)(m);
  eval(s);
  EXPECT_LT(stats().bytes_in_use - before, 8 << 16);
}

TEST_P(LazyMasks, SelectionsMayFollowOtherArraysInAList) {
  const Array a = array({1, -2, 3});
  const Array s = a(a > 0);
  eval(a + 1, s);
  EXPECT_TRUE(s.is_evaluated());
  EXPECT_FALSE(plan({a + 1, a(a > 0)}).steps().empty());
  EXPECT_NE(to_dot({a + 1, a(a > 0)}).find("gather"), std::string::npos);
}

TEST_P(LazyMasks, OtherMasksAndOtherWorkWait) {
  const Array a = array({1, -2, 3, -4});
  Array b = a;
  reset_stats();
  b.at(a > 0) = a(a < 0);
  EXPECT_EQ(stats().host_waits, 2);
  EXPECT_TRUE(matches(b, {-2, -2, -4, -4}));
  EXPECT_TRUE(matches(a(a > 0) + a(a > 1), {4, 6}));
  EXPECT_TRUE(matches(a(a > 0) * array({10, 20}), {10, 60}));
  EXPECT_TRUE(matches(cumsum(a(a > 0)), {1, 4}));
  EXPECT_TRUE(matches(argmax(a(a > 0)), {1}));
  EXPECT_TRUE(matches(a(a > 0)(a(a > 0) > 1), {3}));
}

TEST_P(LazyMasks, ErrorsStayAtTheirLine) {
  Array a = array({1, -2, 3, -4, 5});
  const Array m = a > 0, wide = ones({5, 4}), narrow = ones({5, 2});
  EXPECT_ERROR(a(ones({4}, bool_)), IndexError, "subscript", "size 5");
  EXPECT_ERROR(a(m) + a(!m), ShapeError, "operator+", "(3,)", "(2,)");
  EXPECT_ERROR(a(m) + a, ShapeError, "operator+", "(3,)", "(5,)");
  EXPECT_ERROR(wide(m) + narrow(m), ShapeError, "operator+", "(3, 4)", "(3, 2)");
  EXPECT_ERROR(a.at(m) = a, ShapeError, "at", "(5,)", "(3,)");
  EXPECT_ERROR(a.at(m) = wide(m), ShapeError, "at", "(3, 4)", "(3,)");
  Array column = a(m, newaxis) * 1.0;
  EXPECT_ERROR(column += wide(m), ShapeError, "operator+=", "(3, 4)", "(3, 1)");
  EXPECT_ERROR(max(a(a > 9)), ShapeError, "max", "no elements");
  EXPECT_ERROR(sum(a(m), 1), ShapeError, "sum", "axis 1");
  EXPECT_ERROR(pow(a(m), -1), ValueError, "pow", "negative");
}

TEST_P(LazyMasks, WhatIsLeftOutRaisesNothing) {
  const Array table = array({10, 20, 30}), indices = array({2, 99, 0});
  EXPECT_TRUE(matches(sum(table(indices(indices < 3))), {40}));
  Array n = array({2, 0, -1, 3});
  n.at(n > 0) = floor_divide(pow(6, n(n > 0)), n(n > 0));
  EXPECT_TRUE(matches(n, {18, 0, -1, 72}));
}

TEST(LazyMasksOnTheCpu, ACustomOpSeesOnlyWhatIsKept) {
  static constinit std::atomic<int> strays = 0;
  const DeviceScope scope(Device::cpu());
  const CustomOp<float(float)> twice("twice_positive", {"x"}, "2 * x", [](float x) {
    if (x < 0) ++strays;
    return 2 * x;
  });
  Array a = array({1.0F, -2.0F, 3.0F});
  a.at(a > 0) = twice(a(a > 0));
  EXPECT_TRUE(matches(a, {2, -2, 6}));
  EXPECT_EQ(strays, 0);
}

TEST(LazyMasksOnTheCpu, AMaskOverWrappedMemoryIsReadAtItsLine) {
  const DeviceScope scope(Device::cpu());
  std::vector<float> memory{1, -1, 1};
  const Array s = array({4, 5, 6})(wrap(memory.data(), {3}) > 0);
  std::ranges::fill(memory, -1.0F);
  EXPECT_TRUE(matches(s, {4, 6}));
}

TEST_P(LazyMasks, ThreadsCompactASelectionOnce) {
  const Sample x = sample({500});
  const Values kept = positives(x);
  for (int round = 0; round < 20; ++round) {
    const Array s = x.array(x.array > 0);
    std::vector<Array> results(4);
    reset_stats();
    {
      std::vector<std::jthread> workers;
      workers.reserve(results.size());
      for (Array& result : results) workers.emplace_back([&] { eval(s, result = s * 2 - s); });
    }
    EXPECT_EQ(stats().host_waits, 1);
    for (const Array& result : results) EXPECT_TRUE(matches(result, kept));
  }
}

}  // namespace
}  // namespace sinter::testing
