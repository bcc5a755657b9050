// `iterate` and `iterate_while`.
#include <thread>

#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<std::int64_t>;

Ints ints(const Array& a) { return a.to_vector<std::int64_t>(); }
Arrays add_one(const Arrays& s) { return {s[0] + 1}; }
// Its sum keeps the steps from fusing.
Arrays add_one_slowly(const Arrays& s) { return {s[0] + 1 + 0 * sum(s[0])}; }

SINTER_DEVICE_SUITE(Iterate);

TEST_P(Iterate, TakesAnyCountOfSteps) {
  for (const std::int64_t n : {0, 1, 2, 13, 14, 100, 1001}) {
    const Array first = arange(50);
    EXPECT_THAT(ints(iterate(n, {first}, add_one)[0] - first), Each(n));
    EXPECT_THAT(ints(iterate(n, {first}, add_one_slowly)[0] - first), Each(n));
  }
}

TEST_P(Iterate, RecordsOnceAndIsLazy) {
  int calls = 0;
  reset_stats();
  const Arrays end = iterate(50, {arange(3)}, [&](const Arrays& s) { return ++calls, add_one(s); });
  EXPECT_EQ(stats().launches, 0);
  EXPECT_THAT(ints(end[0]), ElementsAre(50, 51, 52));
  EXPECT_EQ(calls, 1);
}

TEST_P(Iterate, HandsArraysRound) {
  const Array fixed = arange(40) * 3;
  const StepBody body = [&](const Arrays& s, const Array& step) -> Arrays {
    const Array fresh = (s[0] + max(s[2]) + step) % 1000;
    return {s[1], s[2], fresh, fresh, s[4], fixed, flip(s[6]), zeros_like(s[7]), s[8]};
  };
  Arrays first;
  for (unsigned seed = 0; seed < 8; ++seed) first.push_back(noise({40}, int64, seed + 1));
  first[1] = first[0];
  first[2] = noise({80}, int64)(Slice{40, _});
  first.push_back(zeros({0, 3}));
  for (const Options& options : {Options{}, Options{.fuse = false}}) {
    for (const std::int64_t n : {1, 2, 3, 4, 200}) {
      const Arrays found = iterate(n, first, body);
      eval(found, options);
      EXPECT_TRUE(same_bits(found, step_by_step(n, first, body))) << n;
    }
  }
}

TEST_P(Iterate, LeavesAHeldStateAsItWasAndOverwritesAnyOther) {
  const auto bump = [](Arrays s, const Array& step) {
    s[0].at(step) += sum(s[0](Slice{_, 40}));
    return s;
  };
  Arrays state{ones({1 << 18}, int64)};
  eval(state);
  const Array held = state[0];
  state = iterate(3, state, bump);
  EXPECT_THAT(ints(state[0](Slice{_, 4})), ElementsAre(41, 81, 161, 1));
  EXPECT_EQ(sum(held).item<std::int64_t>(), 1 << 18);

  eval(state);
  state = iterate(3, state, bump);
  reset_stats();
  eval(state);
  EXPECT_LT(stats().peak_bytes - stats().bytes_in_use, 1 << 16);
}

TEST_P(Iterate, PlansOnceForOtherNumbers) {
  const Array first = noise({30}, int64);
  const auto run = [&](std::int64_t n, int term) {
    return ints(iterate(n, {first}, [&](const Arrays& s) { return Arrays{s[0] + term}; })[0] -
                first);
  };
  EXPECT_THAT(run(300, 2), Each(600));
  reset_stats();
  EXPECT_THAT(run(1000, 7), Each(7000));
  EXPECT_EQ(stats().plan_misses, 0);
}

TEST_P(Iterate, Nests) {
  const Arrays end = iterate(40, {zeros({50}, int64)}, [](const Arrays& s, const Array& i) {
    const Array inner = iterate(5, s, [&](const Arrays& t, const Array& j) {
      return Arrays{roll(t[0], 1) + i * j + 0 * sum(t[0])};
    })[0];
    return iterate_while({inner}, [](const Arrays& t) { return t[0](0) % 3 != 0; }, add_one);
  });
  std::int64_t expected = 0;
  for (int i = 0; i < 40; ++i) expected = (expected + 10L * i + 2) / 3 * 3;
  EXPECT_THAT(ints(end[0]), Each(expected));
  const auto thrice = [](const Arrays& s) { return iterate(3, s, add_one_slowly); };
  EXPECT_THAT(ints(iterate(301, {zeros({50}, int64)}, thrice)[0]), Each(903));
}

TEST_P(Iterate, HoldsLibraryCalls) {
  const Array shift = roll(eye(64), 1, 1), batches = noise({90, 64, 64});
  const StepBody body = [&](const Arrays& s, const Array& step) -> Arrays {
    return {sort(matmul(s[0], shift) + batches(step), 0), cumsum(s[1] % 5)};
  };
  const Arrays first{noise({64, 64}), noise({100000}, int64)};
  EXPECT_TRUE(same_bits(iterate(90, first, body), step_by_step(90, first, body)));
}

TEST_P(Iterate, ComputesWhatNoStepChangesOnce) {
  const Array a = noise({200, 200});
  const Arrays end =
      iterate(10, {a}, [&](const Arrays& s) { return Arrays{s[0] * 0.5 + sort(a)}; });
  const Plan made = plan(end);
  EXPECT_EQ(std::ranges::count(made.steps(), StepKind::sort, &Step::kind), 1);
}

TEST_P(Iterate, ReportsABadSubscriptWhenItIsRead) {
  const Array table = arange(100);
  for (const bool fuses : {true, false}) {
    const auto total = [&](std::int64_t n) {
      return iterate(n, {zeros({40}, int64)}, [&](const Arrays& s, const Array& i) {
        return Arrays{(fuses ? s[0] : s[0] + 0 * sum(s[0])) + table(i)};
      })[0];
    };
    EXPECT_THAT(ints(total(100)), Each(4950));
    EXPECT_THROW(ints(total(101) + 1), IndexError);
    EXPECT_THAT(ints(total(100)), Each(4950));
  }
}

TEST_P(Iterate, DrawsAsThePlainLoopDoes) {
  random::Generator recorded(7, 3), plain(7, 3);
  const auto walk = [](random::Generator& draws) {
    return [&draws](const Arrays& s, const Array& /*step*/) -> Arrays {
      random::Generator copy = draws, own(5);
      const Array same = copy.uniform({70}) - draws.uniform({70}) + own.uniform({70});
      return {s[0] + same + abs(draws.normal({70}, complex128))};
    };
  };
  const Arrays first{zeros({70})};
  EXPECT_TRUE(same_bits(iterate(9, first, walk(recorded)), step_by_step(9, first, walk(plain))));
  EXPECT_EQ(recorded.stream(), 21);

  const auto inner = [&](const Arrays& s) { return iterate(4, s, walk(recorded)); };
  EXPECT_TRUE(same_bits(iterate(3, first, inner), step_by_step(12, first, walk(plain))));
  EXPECT_EQ(recorded.stream(), 45);

  const Arrays until = iterate_while(
      {first[0], zeros({}, int64)}, [](const Arrays& s) { return s[1] < 5; },
      [&](const Arrays& s) -> Arrays { return {walk(recorded)(s, s[1])[0], s[1] + 1}; });
  EXPECT_TRUE(same_bits({until[0]}, step_by_step(5, first, walk(plain))));
  EXPECT_TRUE(same_bits({recorded.uniform({4})}, {plain.uniform({4})}));
}

TEST_P(Iterate, WhileTestsFirstAndStopsAtOnce) {
  for (const std::int64_t limit : {0, 1, 2, 3, 4, 5, 50}) {
    const Arrays end = iterate_while(
        {zeros({100}, int64), ones({100}, int64), zeros({}, int64)},
        [&](const Arrays& s) { return s[2] < limit; },
        [](const Arrays& s) -> Arrays { return {s[1], roll(s[0], 1) + roll(s[1], 2), s[2] + 1}; });
    std::int64_t a = 0, b = 1;
    for (int step = 0; step < limit; ++step) a = std::exchange(b, a + b);
    EXPECT_THAT(ints(end[0]), Each(a));
    EXPECT_THAT(ints(end[1]), Each(b));
  }
}

TEST_P(Iterate, WhileWaitsOnlyOnce) {
  const Arrays end =
      iterate_while({zeros({100})}, [](const Arrays& s) { return sum(s[0]) < 50000; }, add_one);
  reset_stats();
  eval(end);
  EXPECT_LE(stats().host_waits, 1);
  EXPECT_THAT(ints(end[0]), Each(500));
}

TEST_P(Iterate, WhileRaisesPastMaxSteps) {
  const auto count_to_ten = [](std::int64_t most) {
    return iterate_while({zeros({})}, [](const Arrays& s) { return s[0] < 10; }, add_one,
                         {.max_steps = most})[0];
  };
  EXPECT_EQ(count_to_ten(10).item<int>(), 10);
  for (const std::int64_t most : {0, 9}) {
    const Array unfinished = count_to_ten(most);
    eval(unfinished);
    EXPECT_ERROR(unfinished.item<int>(), ValueError, "iterate_while", "max_steps");
  }
}

TEST_P(Iterate, WhileEndsAtAFaultAndReportsIt) {
  const auto is_far = [](const Arrays& s) { return !all(abs(s[0] * s[0] - 2) < 1e-9); };
  const auto newton = [](const Arrays& s) -> Arrays {
    return {s[0] - linalg::solve(diag(2 * s[0]), s[0] * s[0] - 2)};
  };
  EXPECT_NEAR(iterate_while({ones({1})}, is_far, newton)[0].item<double>(), std::sqrt(2.0), 1e-9);
  EXPECT_THROW(iterate_while({zeros({1})}, is_far, newton)[0].item<double>(), LinAlgError);
  EXPECT_THROW(iterate_while({zeros({1})}, is_far, newton, {.max_steps = 5})[0].item<double>(),
               LinAlgError);
  const Array table = arange(1000);
  const auto always = [](const Arrays& s) { return s[0] >= 0; };
  const auto walk = [&](const Arrays& s) -> Arrays { return {table(s[0]) + 1}; };
  EXPECT_THROW(iterate_while({array(0)}, always, walk)[0].item<int>(), IndexError);
}

TEST_P(Iterate, ReportsProgressAndCanBeStopped) {
  for (const auto body : {add_one, add_one_slowly}) {
    Ints reports;
    bool stops = true;
    const auto report = [&](std::int64_t steps) {
      reports.push_back(steps);
      EXPECT_EQ(sum(arange(4)).item<int>(), 6);
      if (steps > 20 && std::exchange(stops, false)) throw std::runtime_error("stop");
    };
    Arrays state{zeros({50}, int64)};
    eval(state);
    state = iterate(3000, state, body, {.progress = report});
    EXPECT_THROW(eval(state), std::runtime_error);
    EXPECT_LT(reports.back(), 3000);
    EXPECT_FALSE(state[0].is_evaluated());
    EXPECT_THAT(ints(state[0]), Each(3000));
    EXPECT_EQ(reports.back(), 3000);
    EXPECT_TRUE(std::ranges::is_sorted(reports));
  }
  std::int64_t last = 0;
  eval(iterate_while({zeros({})}, [](const Arrays& s) { return s[0] < 77; }, add_one,
                     {.progress = [&](std::int64_t steps) { last = steps; }}));
  EXPECT_EQ(last, 77);
}

TEST_P(Iterate, GoesOnAfterALaunchFails) {
  const auto twice = [](const Arrays& s) { return add_one_slowly(iterate(2, s, add_one_slowly)); };
  for (int skipped = 0; skipped < 8; ++skipped) {
    Arrays state{zeros({50}, int64)};
    eval(state);
    state = iterate(4, state, twice);
    try {
      const Fault fault(skipped, "launch");
      eval(state);
    } catch (const DeviceError&) {
      EXPECT_FALSE(state[0].is_evaluated());
    }
    EXPECT_THAT(ints(state[0]), Each(12));
  }
}

TEST_P(Iterate, KeepsMemoryFlat) {
  const auto peak = [](std::int64_t n) {
    const Arrays end = iterate(n, {zeros({50}, int64)}, add_one_slowly);
    reset_stats();
    const std::int64_t before = stats().bytes_in_use;
    eval(end);
    return stats().peak_bytes - before;
  };
  EXPECT_EQ(peak(20000), peak(300));
}

TEST_P(Iterate, RunsOnSeveralThreads) {
  std::vector<std::jthread> threads;
  for (int term = 1; term <= 3; ++term) {
    threads.emplace_back([term] {
      for (int round = 0; round < 8; ++round) {
        const Arrays end = iterate(150, {full({60}, term, int64)}, add_one_slowly);
        EXPECT_THAT(ints(iterate_while(
                             end, [](const Arrays& s) { return s[0](0) < 170; }, add_one)[0] -
                         end[0]),
                    Each(20 - term));
      }
    });
  }
}

TEST(IterateErrors, NameTheArrayThatChanges) {
  const Arrays state{zeros({3}), zeros({2}, float32)};
  const auto with = [&](const Array& second) {
    return iterate(0, state, [&](const Arrays& s) { return Arrays{s[0], second}; });
  };
  EXPECT_ERROR(with(zeros({3}, float32)), ShapeError, "iterate", "array 1", "(2,)", "(3,)");
  EXPECT_ERROR(with(zeros({2})), DTypeError, "iterate", "array 1", "float32", "float64");
  EXPECT_ERROR(iterate(1, state, add_one), ShapeError, "iterate", "has 2 arrays", "returns 1");
  EXPECT_ERROR(iterate(-1, state, add_one), ValueError, "iterate", "negative");
  EXPECT_ERROR(iterate_while(
                   state, [](const Arrays& s) { return s[0] > 0; }, add_one),
               ShapeError, "iterate_while", "(3,)", "any or all");
}

TEST(IterateErrors, RefuseToReadTheState) {
  const auto reading = [](void (*read)(const Array&)) {
    iterate(2, {ones({4})}, [&](const Arrays& s) { return read(s[0] * 2), s; });
  };
  EXPECT_ERROR(reading([](const Array& a) { a(0).item<double>(); }), ValueError, "item",
               "being recorded", "iterate_while");
  EXPECT_ERROR(reading([](const Array& a) { static_cast<void>(bool(any(a))); }), ValueError,
               "conversion to bool", "where");
  EXPECT_THROW(reading([](const Array& a) { a(a > 0).size(); }), ValueError);
  EXPECT_THROW(reading([](const Array& a) { storage_of(a); }), ValueError);
  EXPECT_THROW(reading([](const Array& a) { std::ostringstream() << a; }), ValueError);
  EXPECT_THROW(reading([](const Array& a) {
                 double out[4];
                 eval_into(a, out);
               }),
               ValueError);
  // What follows from no state may be read, and an `eval` of the state is left to the loop.
  reading([](const Array& a) {
    eval(a);
    EXPECT_EQ(sum(arange(4)).item<int>(), 6);
  });
}

TEST(IterateErrors, RefuseAnArrayThatHasEscaped) {
  Array escaped;
  const Arrays end =
      iterate(2, {ones({4})}, [&](const Arrays& s) { return Arrays{escaped = s[0] + 1}; });
  EXPECT_ERROR(eval(escaped * 2), ValueError, "eval", "escaped");
  EXPECT_ERROR(iterate(2, end, [&](const Arrays& s) { return Arrays{s[0] + escaped}; }), ValueError,
               "iterate", "escaped");
  EXPECT_THAT(ints(end[0]), Each(3));
}

TEST(IterateErrors, LeaveAGeneratorAsItWas) {
  random::Generator draws(1, 5);
  std::optional<random::Generator> kept;
  const auto in_body = [&](const std::function<void()>& use) {
    iterate(2, {ones({4})},
            [&](const Arrays& s) { return use(), Arrays{s[0] + draws.uniform({4})}; });
  };
  EXPECT_THROW(in_body([&] { draws.stream(); }), ValueError);
  EXPECT_ERROR(in_body([&] { draws = random::Generator(2); }), ValueError, "Generator", "assign");
  EXPECT_ERROR(in_body([&] { kept.emplace(3).uniform({1}); }), ValueError, "iterate", "outlives");
  EXPECT_EQ(draws.stream(), 5);
}

TEST(IterateReports, ShowTheBodysPlan) {
  const Arrays end = iterate(25, {named(zeros({50}), "field")}, add_one_slowly);
  EXPECT_THAT(plan(end).explain(),
              HasSubstr("25 steps, not fused because a step has a reduction, sum"));
  EXPECT_THAT(plan(end).dot(), HasSubstr("25 steps, not fused"));
  EXPECT_THAT(to_dot(end), HasSubstr("iterate"));
  std::ostringstream table;
  EXPECT_EQ(profile(end, {}, table).steps.back().kind, StepKind::loop);
  EXPECT_THAT(ints(end[0]), Each(25));
}

}  // namespace
}  // namespace sinter::testing
