// Which work of one thread goes on while another's is under way.
#include <atomic>
#include <barrier>
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "graph/call.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace std::chrono_literals;

// Holds a thread inside Sinter until the test lets it go. A test that cannot fails, and does not
// hang.
class Gate {
 public:
  void pass() {
    if (has_arrived_.exchange(true)) return;
    EXPECT_TRUE(comes_true(is_open_)) << "the other thread was held up";
  }
  bool is_reached() const { return comes_true(has_arrived_); }
  void open() { is_open_ = true; }

 private:
  static bool comes_true(const std::atomic<bool>& flag) {
    for (int waits = 0; !flag && waits < 60'000; ++waits) std::this_thread::sleep_for(1ms);
    return flag;
  }

  std::atomic<bool> has_arrived_ = false, is_open_ = false;
};

Gate* gate = nullptr;

// `x + 1` on the CPU, whose run stops at the gate.
Array held_up(const Array& x) {
  static const CustomOp<float(float)> op("held_up", {"x"}, "x + 1", [](float element) {
    gate->pass();
    return element + 1;
  });
  return op(x);
}

// `x + 1`, whose planning stops at the gate.
struct SlowToPlan final : graph::Call {
  std::string_view name() const override { return "slow_to_plan"; }
  graph::Types results(const graph::Types& operands) const override { return operands; }
  void write_key(graph::KeyWriter& key) const override { key.put(serial); }
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override {
    gate->pass();
    return std::vector{operands[0] + 1};
  }

  static inline int made = 0;
  int serial = ++made;
};

// Runs `first` on another thread as far as the gate, then `meanwhile`, and then the rest of
// `first`.
void overlap(const std::function<void()>& first, const std::function<void()>& meanwhile) {
  Gate own;
  gate = &own;
  const std::jthread other(first);
  EXPECT_TRUE(own.is_reached());
  meanwhile();
  own.open();
}

Values plus(const Sample& x, double number) {
  return tabulate(x.array.size(), [&](auto i) { return x[i] + number; });
}

SINTER_DEVICE_SUITE(ThreadsOverlap);

TEST_P(ThreadsOverlap, WithARunOnTheCpu) {
  const Sample x = sample({64});
  const Array slow = held_up(x.array.to(Device::cpu()));
  overlap([&] { eval(slow); },
          [&] {
            EXPECT_TRUE(matches(x.array + 2, plus(x, 2)));
            EXPECT_EQ(plan({x.array * 3}).steps().size(), 1);
          });
  EXPECT_TRUE(matches(slow, plus(x, 1)));
}

TEST_P(ThreadsOverlap, WithPlanning) {
  const Sample x = sample({64});
  const Array slow = graph::make_call(SlowToPlan(), {x.array})[0];
  overlap([&] { eval(slow); }, [&] { EXPECT_TRUE(matches(x.array + 2, plus(x, 2))); });
  EXPECT_TRUE(matches(slow, plus(x, 1)));
}

TEST_P(ThreadsOverlap, AndAPlanIsMadeAgainIfItsGraphHasSettledMeanwhile) {
  const Sample x = sample({64});
  const Array shared = x.array + 2, slow = graph::make_call(SlowToPlan(), {shared})[0];
  overlap([&] { eval(slow); }, [&] { eval(shared); });
  EXPECT_TRUE(matches(slow, plus(x, 3)));
  EXPECT_TRUE(matches(shared, plus(x, 2)));
}

TEST_P(ThreadsOverlap, ButDoNotMakeOnePlanTwice) {
  const Sample x = sample({64});
  const SlowToPlan call;
  const Array first = graph::make_call(call, {x.array})[0],
              second = graph::make_call(call, {x.array})[0];
  reset_stats();
  std::future<void> waiting;
  overlap([&] { eval(first); },
          [&] {
            waiting = std::async(std::launch::async, [&] { eval(second); });
            EXPECT_EQ(waiting.wait_for(50ms), std::future_status::timeout);
          });
  waiting.get();
  EXPECT_EQ(stats().plan_misses, 1);
  EXPECT_TRUE(matches(second, plus(x, 1)));
}

TEST(CpuThreadsOverlap, ButWaitForAResultThatIsUnderWay) {
  const Sample x = sample({64});
  const Array slow = held_up(x.array * 1), after = slow + 1;
  reset_stats();
  std::future<void> waiting;
  overlap([&] { eval(slow); },
          [&] {
            waiting = std::async(std::launch::async, [&] { eval(after); });
            EXPECT_EQ(waiting.wait_for(50ms), std::future_status::timeout);
          });
  waiting.get();
  EXPECT_EQ(stats().launches, 2);
  EXPECT_TRUE(matches(after, plus(x, 2)));
}

TEST(CpuThreadsOverlap, AndDoNotOverwriteWhatTheOtherReads) {
  const Sample x = sample({1 << 16});
  const Array shared = from_host(x.array.to_vector<float>(), {1 << 16}) + 2, slow = held_up(shared);
  overlap([&] { eval(slow); }, [&] { eval(shared); });
  EXPECT_TRUE(matches(slow, plus(x, 3)));
  EXPECT_TRUE(matches(shared, plus(x, 2)));
}

TEST(CpuThreadsOverlap, OrTakeTurnsIfOnlyOneHasRoom) {
  const Array x = input({2, 1 << 17});
  const auto product = [&](const Array& stored) {
    return sum(matmul(stored, transpose(x))).item<float>();
  };
  set_memory_limit(memory_usage().in_use + 1500 * std::int64_t{1024});
  std::future<float> waiting;
  overlap([&] { EXPECT_EQ(product(held_up(x)), 0); },
          [&] {
            waiting = std::async(std::launch::async, [&] { return product(x + 1); });
            EXPECT_EQ(waiting.wait_for(50ms), std::future_status::timeout);
          });
  EXPECT_NO_THROW(EXPECT_EQ(waiting.get(), 0));
  set_memory_limit(std::nullopt);
}

TEST_P(ThreadsOverlap, WhileACallsResultsAreReadAndDropped) {
  const Array x = reshape(arange(8).astype(float32), {4, 2}), gamma = ones({2}, float32);
  eval(x, gamma);
  for (int round = 0; round < 40; ++round) {
    auto [y, centre, inv_std] = nn::batch_norm(x, gamma, gamma);
    std::barrier start(3);
    const auto beside = [&](Array result, const std::function<void(Array&)>& use) {
      return std::jthread([&start, result = std::move(result), use]() mutable {
        start.arrive_and_wait();
        use(result);
      });
    };
    const std::jthread threads[] = {
        beside(std::move(y), [](Array& own) { EXPECT_TRUE(matches(mean(own, 0), {1, 1}, 1e-5)); }),
        beside(std::move(centre), [](Array& own) { EXPECT_TRUE(matches(own, {3, 4}, 1e-6)); }),
        beside(std::move(inv_std), [](Array& own) { own = Array(); })};
  }
}

}  // namespace
}  // namespace sinter::testing
