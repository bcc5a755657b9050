// Loops whose cost must grow no faster than their length.
#include <gmock/gmock.h>

#include "graph/guards.hpp"
#include "graph/walk.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using Arrays = std::vector<Array>;

std::size_t nodes_of(const Arrays& arrays) { return graph::Walk(arrays).visits().size(); }

// The most nodes that the state has in the later half of a loop which never evaluates it.
std::size_t largest_graph(Arrays& state, int steps, const std::function<void(int)>& step) {
  std::size_t largest = 0;
  for (int i = 0; i < steps; ++i) {
    step(i);
    if (i >= steps / 2) largest = std::max(largest, nodes_of(state));
  }
  return largest;
}

SINTER_DEVICE_SUITE(ForgottenState);

TEST_P(ForgottenState, IsStoredHoweverItIsRead) {
  const std::function<void(const Array&)> reads[] = {
      [](const Array& a) { sum(a).item<double>(); },
      [](const Array& a) { a(3).item<double>(); },
      [](const Array& a) { a(Slice{0, 4}).to_vector<float>(); },
      [](const Array& a) { EXPECT_TRUE(all(a > 0)); },
      [](const Array& a) { to_string(max(a)); },
      [](const Array& a) { eval(matmul(a, a)); }};
  for (const auto& read : reads) {
    Arrays state{zeros({64})};
    const auto step = [&](int i) {
      if (i == 10) reset_stats();
      state[0] = state[0] + 1;
      read(state[0]);
    };
    EXPECT_LE(largest_graph(state, 40, step), 2);
    EXPECT_EQ(stats().plan_misses, 0);
    EXPECT_TRUE(matches(state[0], Values(64, 40)));
  }
}

TEST_P(ForgottenState, IsStoredHoweverLarge) {
  Array a = zeros({1 << 21});
  for (int i = 1; i <= 8; ++i) {
    a = a + 1;
    EXPECT_EQ(a(5).item<int>(), i);
  }
  EXPECT_LE(nodes_of({a}), 2);
}

TEST_P(ForgottenState, WithWrites) {
  Arrays state{zeros({64}), zeros({64}, int64)};
  const auto step = [&](int i) {
    state[0].at(i) = i;
    state[1].at(array({i, i})) += 1;
    EXPECT_EQ(sum(state[0] + state[1]).item<int>(), i * (i + 1) / 2 + 2 * (i + 1));
  };
  EXPECT_LE(largest_graph(state, 64, step), 8);
}

TEST_P(ForgottenState, ScattersInPlace) {
  Array counts = input({100000});
  const Array places = array({3, 3, 7});
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  for (int i = 1; i <= 10; ++i) {
    counts.at(places) += 1;
    EXPECT_EQ(counts(3).item<int>(), 2 * i);
  }
  EXPECT_LT(stats().peak_bytes - before, 1000);
}

TEST_P(ForgottenState, WithAppends) {
  Arrays state{zeros({1})};
  const auto step = [&](int i) {
    state[0] = append(state[0], 1);
    EXPECT_EQ(sum(state[0]).item<int>(), i + 1);
  };
  EXPECT_LE(largest_graph(state, 40, step), 16);
}

TEST_P(ForgottenState, OfSeveralArrays) {
  Arrays state{zeros({64}), ones({64}), zeros({8, 64})};
  double position = 0, speed = 1, total = 0;
  const auto step = [&](int /*i*/) {
    state[2] = state[2] + state[0];
    state[0] = state[0] + state[1] * 0.125;
    state[1] = state[1] - state[0] * 0.125;
    total += position;
    position += speed * 0.125;
    speed -= position * 0.125;
    EXPECT_EQ(max(state[2]).item<double>(), total);
  };
  EXPECT_LE(largest_graph(state, 40, step), 20);
}

TEST_P(ForgottenState, IsNotABroadcastThatIsReadOften) {
  const Array x = sample({4096}).array;
  const Array gaps = expand_dims(x, 1) - x;
  const Array squares = gaps * gaps;
  const Array weights = exp(-squares);
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  for (const Array& stage : {gaps, squares, weights}) {
    for (int i = 0; i < 10; ++i) eval(sum(stage(i)));
  }
  EXPECT_LT(stats().peak_bytes - before, 1 << 20);
}

TEST_P(ForgottenState, StaysPendingIfThereIsNoRoomForIt) {
  Array a = zeros({1 << 17});
  set_memory_limit(memory_usage().in_use + 1000);
  for (int i = 1; i <= 6; ++i) {
    a = a + 1;
    EXPECT_NO_THROW(EXPECT_EQ(a(0).item<int>(), i));
  }
  set_memory_limit(std::nullopt);
}

TEST(ViewChains, AnOffsetFollowsOnlySoManyVariables) {
  graph::Guards assumptions;
  graph::SymInt start;
  int times_pinned = 0;
  for (int i = 0; i < 1000; ++i) {
    start = start + assumptions.add_offset(1, true);
    times_pinned += start.varies() ? 0 : 1;
  }
  EXPECT_GE(times_pinned, 10);
  graph::Variables variables{{}, std::vector<std::int64_t>(1000, 1)};
  EXPECT_EQ(start.at(variables.offsets), 1000);
  variables.offsets[500] = 2;
  EXPECT_FALSE(assumptions.hold_for(variables));
}

SINTER_DEVICE_SUITE(ViewsOfViews);

// Each way drops so many elements from the front of a vector.
TEST_P(ViewsOfViews, ComeToOneView) {
  const std::pair<int, std::function<Array(const Array&)>> ways[] = {
      {1, [](const Array& a) { return a(Slice{1, _}); }},
      {1, [](const Array& a) { return flip(flip(a)(Slice{_, -1})); }},
      {2, [](const Array& a) { return flatten(reshape(a, {-1, 2})(Slice{1, _})); }},
      {2, [](const Array& a) {
         return flatten(transpose(transpose(reshape(a, {-1, 2}))(_, Slice{1, _})));
       }}};
  for (const auto& [dropped, shorter] : ways) {
    for (const bool pending : {false, true}) {
      Array a = arange(dropped * 100 + 4);
      if (!pending) eval(a);
      for (int i = 0; i < 100; ++i) a = shorter(a);
      EXPECT_LE(plan({a}).steps().size(), pending ? 1 : 0);
      EXPECT_EQ(plan({a + 1}).steps().size(), 1);
      EXPECT_TRUE(matches(a, tabulate(4, [first = dropped * 100](auto i) { return first + i; })));
    }
  }
}

TEST_P(ViewsOfViews, WithOtherStartsGiveOtherElements) {
  const Array whole = arange(400);
  eval(whole);
  for (const int moved : {0, 20, 99}) {
    for (const int by : {1, 2}) {
      Array a = whole;
      for (int i = 0; i < 100; ++i) {
        const int start = i == moved ? by : 1;
        a = flatten(reshape(a(Slice{start, start + a.size() - 2}), {2, -1}));
      }
      EXPECT_TRUE(matches(a * 1, tabulate(200, [&](auto i) { return 99 + by + i; })));
    }
  }
}

TEST_P(ViewsOfViews, ThatShuffleAreNotMerged) {
  Array a = arange(12);
  Values expected = tabulate(12, [](auto i) { return i; });
  for (int step = 0; step < 13; ++step) {
    a = flatten(transpose(reshape(a, {3, 4})));
    expected = tabulate(12, [&](auto i) { return expected[std::size_t(i % 3 * 4 + i / 3)]; });
  }
  EXPECT_TRUE(matches(a, expected));
}

TEST_P(ViewsOfViews, ReadOnTheWayStayFew) {
  Arrays state{arange(100)};
  const auto step = [&](int i) {
    state[0] = state[0](Slice{1, _});
    EXPECT_EQ(state[0](0).item<int>(), i + 1);
  };
  EXPECT_LE(largest_graph(state, 40, step), 2);
}

}  // namespace
}  // namespace sinter::testing
