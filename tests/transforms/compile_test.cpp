// `compile`.
#include <thread>

#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<std::int64_t> ints(const Array& a) { return a.to_vector<std::int64_t>(); }

SINTER_DEVICE_SUITE(Compile);

TEST_P(Compile, RecordsOnceForEachSignature) {
  int recordings = 0;
  const Compiled total =
      compile([&](const Arrays& in) { return ++recordings, Arrays{sum(in[0] * 2)}; });
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(total({arange(4) + round})[0].item<int>(), 12 + 8 * round);
    EXPECT_EQ(total({arange(5)})[0].item<int>(), 20);
    EXPECT_EQ(total({arange(4, float32)})[0].item<int>(), 12);
    EXPECT_EQ(total({zeros({0})})[0].item<int>(), 0);
  }
  EXPECT_EQ(recordings, 4);
}

TEST_P(Compile, GivesArgumentsRepeatsAndConstantsBack) {
  const Array table = cumsum(arange(3));
  const Compiled f = compile([&](const Arrays& in) -> Arrays {
    const Array next = in[0] + table;
    return {in[1], next, table, next, zeros({0}), flip(in[0])};
  });
  const Arrays out = f({arange(3), ones({2}, int64)});
  EXPECT_THAT(ints(out[0]), ElementsAre(1, 1));
  EXPECT_THAT(ints(out[1]), ElementsAre(0, 2, 5));
  EXPECT_THAT(ints(out[2]), ElementsAre(0, 1, 3));
  EXPECT_THAT(ints(out[3]), ElementsAre(0, 2, 5));
  EXPECT_EQ(out[4].size(), 0);
  EXPECT_THAT(ints(out[5]), ElementsAre(2, 1, 0));
  EXPECT_THAT(ints(compile([](const Arrays&) { return Arrays{arange(2)}; })({})[0]),
              ElementsAre(0, 1));
}

TEST_P(Compile, OverwritesTheOldStateAndRunsOnce) {
  const Compiled step = compile([](const Arrays& s) -> Arrays { return {s[0] + s[1], s[1] + 1}; });
  Arrays state{zeros({1 << 16}, int64), ones({1 << 16}, int64)};
  eval(state);
  for (int i = 0; i < 30; ++i) {
    if (i == 2) reset_stats();
    state = step(state);
    eval(state[0]);
    EXPECT_TRUE(state[1].is_evaluated());
  }
  EXPECT_EQ(stats().launches, 28);
  EXPECT_EQ(stats().plan_misses, 0);
  EXPECT_EQ(stats().peak_bytes, stats().bytes_in_use);
  EXPECT_THAT(ints(state[0]), Each(465));
}

// On a GPU, the later calls are one CUDA graph, which must follow the arrays from buffer to buffer.
TEST_P(Compile, RepeatsLibraryCalls) {
  const Array shift = roll(eye(64), 1, 1);
  const auto body = [&](const Arrays& s) -> Arrays {
    return {matmul(s[0], shift) + s[2], sort(cumsum(s[1]) % 1000), s[2] + 1};
  };
  const Compiled step = compile(body);
  const Arrays first{noise({64, 64}), noise({300000}, int64), zeros({})};
  Arrays state = first;
  for (int i = 0; i < 40; ++i) {
    state = step(state);
    eval(state);
  }
  EXPECT_TRUE(same_bits(state, iterate(40, first, body)));
  const std::vector<double> before = first[0].to_vector<double>();
  EXPECT_NEAR(state[0](3, 45).item<double>(), before[3 * 64 + 5] + 780, 1e-10);
}

TEST_P(Compile, ComposesWithLoops) {
  const Compiled twice = compile([](const Arrays& s) { return Arrays{s[0] * 2 + 1}; });
  const Compiled thrice_that = compile([&](const Arrays& s) { return iterate(3, s, twice); });
  EXPECT_THAT(ints(iterate(4, {zeros({20}, int64)}, thrice_that)[0]), Each(4095));
  Arrays state{zeros({20}, int64)};
  for (int i = 0; i < 20; ++i) eval(state = thrice_that(state));
  EXPECT_THAT(ints(state[0]), Each((std::int64_t{1} << 60) - 1));
}

TEST_P(Compile, DrawsAfreshAtEachCall) {
  random::Generator recorded(7), plain(7);
  const auto walk = [](random::Generator& draws) {
    return [&draws](const Arrays& s) -> Arrays {
      const Array start = s[0] + draws.normal({30});
      return iterate_while(
          {start}, [](const Arrays& t) { return sum(t[0]) < 60; },
          [&](const Arrays& t) { return Arrays{t[0] + draws.uniform({30})}; });
    };
  };
  const Compiled compiled = compile(walk(recorded));
  const Arrays first{zeros({30})};
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(same_bits(compiled(first), walk(plain)(first)));
  recorded = plain = random::Generator(8, 2);
  const Arrays inside = iterate(1, first, compiled);
  EXPECT_TRUE(same_bits(inside, walk(plain)(first)));
  EXPECT_EQ(recorded.stream(), plain.stream());
}

TEST_P(Compile, IsCalledByThreadsAtOnce) {
  const Compiled total =
      compile([](const Arrays& in) -> Arrays { return {sum(in[0]), in[0] + 1}; });
  std::vector<std::jthread> threads;
  for (int length = 10; length < 13; ++length) {
    threads.emplace_back([&, length] {
      for (int round = 0; round < 20; ++round)
        EXPECT_EQ(total({full({length}, round)})[0].item<int>(), length * round);
    });
  }
}

TEST(CompileErrors, ComeWhenTheFunctionIsRecorded) {
  const Compiled branching = compile([](const Arrays& in) { return any(in[0]) ? in : Arrays(); });
  EXPECT_ERROR(branching({ones({2})}), ValueError, "conversion to bool", "compile");
  EXPECT_ERROR(compile({}), ValueError, "compile", "empty");
}

}  // namespace
}  // namespace sinter::testing
