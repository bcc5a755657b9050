// A plan is used again with other buffers, numbers and offsets, and only where it is still right.
#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "backend/runtime/plan_cache.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;

SINTER_DEVICE_SUITE(Replay);
SINTER_EMULATED_SUITE(EmulatedReplay, sm_90);

Array window(const Array& a, int64_t start, int64_t length) {
  return a(Slice{start, start + length});
}

// A power leaves out its test for a negative base where there can be none.
TEST_P(Replay, APowerOfSquaresFollowsTheSignOfWhatIsAdded) {
  const Sample x = sample({37, 2});
  for (const double exponent : {-1.5, -0.5, 1.5}) {
    for (const double added : {0.5, -0.75, 0.0, -HUGE_VAL, 2.0}) {
      const Array y = pow(sum(x.array * x.array, 1) + added, exponent);
      EXPECT_EQ(plan({y}).explain().find("lacks_root") != std::string::npos, added < 0);
      const auto expected = [&](int64_t row) {
        return std::pow(x[2 * row] * x[2 * row] + x[2 * row + 1] * x[2 * row + 1] + added,
                        exponent);
      };
      EXPECT_TRUE(matches(y, tabulate(37, expected), 1e-6));
    }
  }
}

TEST_P(Replay, APowerOfWhatOnlyLooksPositiveIsNan) {
  const Array wraps = square(array({12}).astype(int8)).astype(float32);
  const Array turns = real(square(array({std::complex<float>(0, 2)})));
  const Array faint = array({-0x1p-140F});
  for (const Array& base : {wraps, turns, faint, exp(faint) * faint})
    EXPECT_TRUE(matches(pow(base, -1.5), {NAN}));
}

TEST_P(Replay, TakesNewBuffersAndNumbers) {
  for (unsigned round = 0; round < 50; ++round) {
    const Sample x = sample({37}, float64, round);
    const double factor = 0.25 * round;  // It passes 0, 1, and the other number.
    const Array y = where(x.array > factor, 2 - x.array * factor, full({37}, round, float64));
    reset_stats();
    eval(y);
    EXPECT_EQ(stats().plan_hits, round > 0 ? 1 : 0);
    EXPECT_EQ(stats().plan_misses, round > 0 ? 0 : 1);
    ASSERT_TRUE(matches(
        y, tabulate(37, [&](auto i) { return x[i] > factor ? 2 - x[i] * factor : round; })));
  }
}

TEST_P(Replay, NumbersOfEveryWidth) {
  for (const DType dtype : {int8, uint16, int64, float16, bfloat16, complex64, complex128}) {
    const Array x = from_host(Values{1, 2, 3}).astype(dtype);
    eval(x);
    for (int n = 1; n < 4; ++n) {
      EXPECT_TRUE(matches(real((n + x) * (n + 1)),
                          {(n + 1.0) * (n + 1), (n + 2.0) * (n + 1), (n + 3.0) * (n + 1)}))
          << dtype;
    }
  }
}

TEST_P(Replay, WorkMergedForEqualNumbersIsDoneTwiceForOthers) {
  const Sample x = sample({21});
  for (const auto& [a, b] : {std::pair(2, 2), {2, 3}, {5, 5}, {7, 1}}) {
    const Array first = x.array * a, second = x.array * b, low = full({21}, a),
                high = full({21}, b);
    eval(first, second, low, high);
    EXPECT_TRUE(matches(first, tabulate(21, [&, n = a](auto i) { return x[i] * n; })));
    EXPECT_TRUE(matches(second, tabulate(21, [&, n = b](auto i) { return x[i] * n; })));
    EXPECT_TRUE(matches(low, Values(21, a)));
    EXPECT_TRUE(matches(high, Values(21, b)));
  }
}

// Merged work may round otherwise in a reduction, so it must not depend on what ran before.
TEST_P(Replay, WorkThatComesToBeEqualIsMerged) {
  const Array x = input({9, 4});
  const auto launches_for = [&](int a, int b, int i, int j) {
    const Array y = exp(x(i) * a) + exp(x(j) * b);
    reset_stats();
    eval(y, {.fuse = false});
    return stats().launches;
  };
  EXPECT_EQ(launches_for(2, 3, 0, 1), 5);
  EXPECT_EQ(launches_for(2, 2, 0, 1), 5);
  EXPECT_EQ(launches_for(2, 3, 1, 1), 5);
  EXPECT_EQ(launches_for(2, 2, 1, 1), 3);
}

TEST_P(Replay, TellsSharedAndHeldInputsFromOthers) {
  const Sample x = sample({40}), other = sample({40}, float32, 2);
  for (const Sample* b : {&x, &other, &x}) {
    EXPECT_TRUE(
        matches(x.array * 3 - b->array, tabulate(40, [&](auto i) { return x[i] * 3 - (*b)[i]; })));
  }
  // The first run may overwrite its input, and the second may not.
  Array donated = sample({40}).array;
  donated = donated * 4;
  eval(donated);
  eval(x.array * 4);
  EXPECT_TRUE(matches(x.array, x.host));
}

TEST_P(Replay, ALoopOverRowsPlansOnce) {
  const Sample b = sample({60, 32});
  Array a = input({60, 32});
  reset_stats();
  for (int i = 1; i < 60; ++i) {
    a.at(i) = a(i - 1) + b.array(i) * i;
    eval(a);
  }
  EXPECT_EQ(stats().plan_misses, 1);
  EXPECT_EQ(stats().launches, 59);
  Values expected(60 * 32);
  for (std::size_t at = 32; at < expected.size(); ++at) {
    const std::size_t row = at / 32;
    expected[at] = expected[at - 32] + b.host[at] * double(row);
  }
  EXPECT_TRUE(matches(a, expected));
}

TEST_P(Replay, SweepsOfEveryKindMakeFewPlans) {
  constexpr int64_t n = 45;
  const Sample m = sample({n, n}, float64), v = sample({n}, float64, 2);
  const auto sweep = [&](const char* name, const std::function<Array(int64_t)>& build,
                         const std::function<double(int64_t, int64_t)>& element) {
    reset_stats();
    for (int64_t i = 0; i < n; ++i) {
      const Array result = build(i);
      ASSERT_TRUE(matches(result, tabulate(result.size(), [&](auto at) { return element(i, at); })))
          << name << i;
    }
    EXPECT_LE(stats().plan_misses, 4) << name;
  };
  sweep("view", [&](auto i) { return m.array(i); }, [&](auto i, auto at) { return m[i * n + at]; });
  sweep(
      "column", [&](auto i) { return m.array(_, i) * 2; },
      [&](auto i, auto at) { return m[at * n + i] * 2; });
  sweep(
      "pending", [&](auto i) { return (m.array + 1)(i); },
      [&](auto i, auto at) { return m[i * n + at] + 1; });
  sweep(
      "evaluated view",
      [&](auto i) {
        const Array row = m.array(i);
        eval(row);
        return -row;
      },
      [&](auto i, auto at) { return -m[i * n + at]; });
  sweep(
      "range", [&](auto i) { return window(arange(2 * n), i, n); },
      [&](auto i, auto at) { return double(i + at); });
  sweep(
      "reshaped", [&](auto i) { return reshape(m.array + 0, {n, 9, 5})(i, 3); },
      [&](auto i, auto at) { return m[i * n + 15 + at]; });
  sweep(
      "flattened", [&](auto i) { return window(reshape(m.array, {-1}), 7 * i, 50) * 2; },
      [&](auto i, auto at) { return m[7 * i + at] * 2; });
  sweep(
      "repeated", [&](auto i) { return window(repeat(v.array, 3), i, 7) * 2; },
      [&](auto i, auto at) { return v[(i + at) / 3] * 2; });
  sweep(
      "strided write",
      [&](auto i) {
        Array copy = zeros({60});
        copy.at(Slice{i, i + 9, 2}) = 1;
        return copy;
      },
      [&](auto i, auto at) { return at >= i && at < i + 9 && (at - i) % 2 == 0; });
  sweep(
      "copying write",
      [&](auto i) {
        Array copy = v.array;
        copy.at(i) = 9;
        return copy;
      },
      [&](auto i, auto at) { return at == i ? 9 : v[at]; });
  sweep(
      "gather", [&](auto i) { return m.array(i, arange(n - 1, -1, -1)); },
      [&](auto i, auto at) { return m[i * n + n - 1 - at]; });
  sweep(
      "product", [&](auto i) { return matmul(m.array(Slice{i, i + 1}), v.array(_, newaxis)); },
      [&](auto i, auto) {
        return std::inner_product(v.host.begin(), v.host.end(), m.host.begin() + i * n, 0.0);
      });
}

// Whether windows are equal, apart, overlapping or aligned decides the plan, and here they are
// each.
void check_moving_windows(int64_t length, int rounds) {
  Sample x = sample({3 * length + 9});
  std::mt19937 random(3);
  const auto anywhere = [&] {
    return int64_t(random() % 3) * length + int64_t(random() % 5) * int64_t(random() % 3);
  };
  for (int round = 0; round < rounds; ++round) {
    const int64_t to = anywhere(), p = anywhere(), q = anywhere();
    const Values part = tabulate(
        length, [&](auto i) { return std::abs(x[p + i] - std::max(x[q + i], 1.0 * round)); });
    const double total =
        std::accumulate(&x.host[std::size_t(p)], &x.host[std::size_t(p + length)], 0.0);
    ASSERT_TRUE(matches(sum(window(x.array, p, length)), {total}, 1e-6)) << p;

    const Array held = round % 4 == 0 ? x.array : Array();
    const Values before = x.host;
    x.array.at(Slice{to, to + length}) =
        abs(window(x.array, p, length) - maximum(window(x.array, q, length), round));
    std::ranges::copy(part, x.host.begin() + to);
    ASSERT_TRUE(matches(x.array, x.host)) << to << " from " << p << " and " << q;
    ASSERT_TRUE(held.size() == 0 || matches(held, before));
  }
}

TEST_P(Replay, WindowsThatMoveAtRandom) {
  check_moving_windows(12, 400);
  check_moving_windows(300000, 12);
}

TEST_P(EmulatedReplay, WindowsThatMoveAtRandom) { check_moving_windows(5000, 16); }

TEST_P(Replay, ABadIndexIsFoundInAnyRun) {
  const Sample x = sample({9});
  for (const int index : {3, 9, 4}) {
    const Array picked = x.array(array({index}) + 0);
    if (index == 9) {
      EXPECT_THROW(picked.item<float>(), IndexError);
    } else {
      EXPECT_TRUE(matches(picked, {x[index]}));
    }
  }
}

// On a GPU the launches become a CUDA graph along the way.
TEST_P(Replay, ManyLaunchesManyTimes) {
  const Sample table = sample({40, 64}, float64);
  Sample state = sample({64}, float64, 2);
  std::vector<Sample> kept;
  reset_stats();
  for (int step = 0; step < 40; ++step) {
    const int scale = step % 3;
    state.array = maximum(flip(state.array) * scale, table.array(step)) - min(state.array);
    eval({state.array}, {.fuse = false});
    const double least = std::ranges::min(state.host);
    state.host = tabulate(
        64, [&](auto i) { return std::max(state[63 - i] * scale, table[step * 64 + i]) - least; });
    if (step % 5 == 0) kept.push_back(state);
  }
  EXPECT_EQ(stats().launches, 40 * 4);
  EXPECT_LE(stats().plan_misses, 2);
  for (const Sample& earlier : kept) EXPECT_TRUE(matches(earlier.array, earlier.host));
}

TEST_P(Replay, AHeatStepIsOneLaunchOfOnePlanInFlatMemory) {
  Array u = input({256, 256});
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  MemoryUsage warm;
  for (int step = 0; step < 110; ++step) {
    if (step == 10) {
      reset_stats();
      warm = memory_usage();
    }
    u.at(in, in) = 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi));
    eval(u);
  }
  EXPECT_EQ(stats().launches, 100);
  EXPECT_EQ(stats().plan_hits, 100);
  EXPECT_EQ(stats().compilations + stats().plan_misses, 0);
  EXPECT_EQ(memory_usage().reserved, warm.reserved);
}

TEST_P(Replay, NewLengthsCompileFewKernels) {
  const Sample x = sample({3000}, float64);
  reset_stats();
  double total = 0;
  for (int64_t length = 1; length <= 3000; ++length) {
    total += std::abs(x[length - 1]) * 3 + 1;
    if (length < 1000) continue;
    const Array part = from_host(std::span(x.host).first(std::size_t(length)), {length});
    ASSERT_EQ(sum(abs(part) * 3 + 1).item<double>(), total) << length;
  }
  EXPECT_LE(stats().compilations + stats().disk_hits, 8);
}

TEST_P(Replay, OldPlansAreForgotten) {
  const auto evaluate = [&](int64_t length) {
    Array y = from_host(std::vector<float>(std::size_t(length)));
    for (int i = 0; i < 64; ++i) y = -y;
    eval(y);
  };
  const auto enough = int64_t(backend::PlanCache::most_nodes / 64);
  for (int64_t length = 2; length < enough; ++length) evaluate(length);
  reset_stats();
  evaluate(enough - 1);
  EXPECT_EQ(stats().plan_hits, 1);
  evaluate(2);
  EXPECT_EQ(stats().plan_misses, 1);
}

// Each remainder of the start needs its own plan, so the plans of one structure must be bounded
// too.
TEST_P(Replay, PlansOfOneStructureAreForgotten) {
  const Sample x = sample({100, 7});
  const auto evaluate = [&](int64_t start) {
    ASSERT_TRUE(matches(
        window(reshape(transpose(x.array), {-1}), start, 40) + 1,
        tabulate(40, [&](auto i) { return x[(start + i) % 100 * 7 + (start + i) / 100] + 1; })));
  };
  for (int64_t start = 0; start < 100; ++start) evaluate(start);
  reset_stats();
  evaluate(99);
  evaluate(0);
  EXPECT_EQ(stats().plan_hits, 1);
  EXPECT_EQ(stats().plan_misses, 1);
}

}  // namespace
}  // namespace sinter::testing
