#include <gmock/gmock.h>
#include <malloc.h>

#include "backend/api/devices.hpp"
#include "backend/runtime/kernel_cache.hpp"
#include "tests/io/capped.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Memory : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    release_cached_memory();
    base_ = memory_usage().in_use;
  }
  void TearDown() override {
    set_memory_limit(std::nullopt);
    OnDevice::TearDown();
  }

  std::int64_t in_use() const { return memory_usage().in_use - base_; }
  void leave_room_for(std::int64_t bytes) const { set_memory_limit(base_ + bytes); }

 private:
  std::int64_t base_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, Memory, ::testing::Values(Device::cpu(), Device::cuda(0)),
                         device_suffix);

constexpr std::int64_t mebibyte = 1 << 20;

Array mebibytes(std::int64_t count) { return input({count * mebibyte}, uint8); }

TEST_P(Memory, FreedArraysAreCachedUntilReleased) {
  {
    const Array held = mebibytes(200);
    EXPECT_EQ(in_use(), 200 * mebibyte);
    EXPECT_EQ(memory_usage().cached, 0);
  }
  const MemoryUsage cached = memory_usage();
  EXPECT_EQ(in_use(), 0);
  EXPECT_EQ(cached.cached, 200 * mebibyte);
  EXPECT_GE(cached.reserved, cached.in_use + cached.cached);
  release_cached_memory();
  EXPECT_EQ(memory_usage().cached, 0);
  EXPECT_LE(memory_usage().reserved, cached.reserved - 128 * mebibyte);
}

void take_and_free(std::int64_t bytes) {
  backend::backend_for(default_device()).memory().allocate(bytes);
}

TEST_P(Memory, SizesThatNeverReturnDoNotPileUp) {
  for (std::int64_t bytes = 128; bytes <= 640000; bytes += 128) {
    take_and_free(bytes);
    take_and_free(bytes);
    ASSERT_LE(memory_usage().cached, 17 * mebibyte);
  }
}

TEST_P(Memory, ALoopKeepsItsLargeBlocksUntilItIsOver) {
  for (std::int64_t step = 1; step <= 10; ++step) {
    for (const int count : {20, 21, 22, 23}) take_and_free(count * mebibyte);
    take_and_free(step);
    if (step >= 2) {
      EXPECT_GE(memory_usage().cached, 86 * mebibyte);
    }
  }
  for (std::int64_t more = 0; more < 200; ++more) take_and_free(mebibyte + more);
  EXPECT_LE(memory_usage().cached, 18 * mebibyte);
}

TEST_P(Memory, AFailedAllocationEmptiesTheCachesAndIsTriedAgain) {
  const Sample x = sample({100});
  eval(exp(x.array));
  mebibytes(1);
  {
    const Fault fault(0, "allocation");
    EXPECT_TRUE(matches(x.array + 1, tabulate(100, [&](auto i) { return x[i] + 1; })));
  }
  EXPECT_LT(memory_usage().cached, mebibyte);
  reset_stats();
  eval(exp(x.array));
  EXPECT_EQ(stats().plan_misses, 1);
  EXPECT_EQ(stats().compilations + stats().disk_hits, 1);
}

TEST(HostMemory, IdleBlocksMakeWayForAVector) {
  const auto child = [] {
    // A worker that starts late would otherwise reserve the 64 MiB for a heap of its own.
    mallopt(M_ARENA_MAX, 1);
    release_cached_memory(Device::cpu());
    const Array small = input({36 * mebibyte}, uint8);
    if (!cap_resources()) return;
    take_and_free(40 * mebibyte);
    _exit(small.to_bytes().size() == 36 * mebibyte ? 0 : 1);
  };
  const DeviceScope on_cpu(Device::cpu());
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), "");
}

TEST(LoadedKernels, KeepsWhatIsHeldAndFewOthers) {
  backend::KernelCache<int, int> cache;
  const auto held = cache.add(0, std::make_shared<int>(0));
  std::int64_t unloaded = 0;
  for (int key = 1; key <= 10000; ++key) {
    if (cache.is_crowded()) unloaded += std::ssize(cache.sweep());
    cache.add(key, std::make_shared<int>(key));
    ASSERT_LE(key - unloaded, 256);
  }
  EXPECT_EQ(cache.find(0), held);
}

TEST_P(Memory, TheCacheMakesWayUnderALimit) {
  leave_room_for(10 * mebibyte);
  for (int count = 4; count <= 10; ++count) {
    const Array held = mebibytes(count);
    EXPECT_LE(in_use() + memory_usage().cached, 10 * mebibyte);
  }
}

TEST_P(Memory, PastTheLimitNothingChangesAndTheSameEvalLaterWorks) {
  Sample x = sample({mebibyte / 4});
  x.array.at(0) = 7;  // This would be in place.
  const Array wide = broadcast_to(x.array, {3, mebibyte / 4}) + 1;
  leave_room_for(2 * mebibyte);
  EXPECT_THAT(
      [&] { eval(x.array, wide); },
      ThrowsMessage<OutOfMemory>(AllOf(HasSubstr("eval"), HasSubstr("no room for 3 MiB"),
                                       HasSubstr("1 MiB in use"), HasSubstr("limit of 2 MiB"))));
  EXPECT_THROW(from_host(Values(mebibyte)), OutOfMemory);
  EXPECT_FALSE(x.array.is_evaluated());
  EXPECT_EQ(in_use(), mebibyte);

  set_memory_limit(std::nullopt);
  eval(x.array, wide);
  x.host[0] = 7;
  EXPECT_TRUE(matches(wide(2), tabulate(mebibyte / 4, [&](auto i) { return x[i] + 1; })));
}

TEST_P(Memory, ALimitBelowWhatIsInUseKeepsTheArrays) {
  const Sample x = sample({1000});
  set_memory_limit(0);
  EXPECT_EQ(memory_usage().limit, 0);
  EXPECT_THROW(eval(x.array + 1), OutOfMemory);
  EXPECT_TRUE(matches(x.array, x.host));
  EXPECT_THROW(set_memory_limit(-1), ValueError);
  EXPECT_THROW(memory_usage(Device::cuda(99)), DeviceError);
}

TEST_P(Memory, OutOfMemoryLeavesEveryArrayAsItWas) {
  const Sample x = sample({1 << 20});
  Array y = from_host(x.host) + 1;
  const Array huge = expand_dims(y, 1) * y;
  mebibytes(1);
  EXPECT_THROW(eval(y, huge), OutOfMemory);
  EXPECT_LE(memory_usage().cached, 8 * mebibyte);
  EXPECT_FALSE(y.is_evaluated());
  EXPECT_TRUE(matches(y, tabulate(1 << 20, [&](auto i) { return x[i] + 1; })));
}

// As in a backward pass, many small values die before the large ones are made.
TEST_P(Memory, LargeTemporariesTakeThePlaceOfSmallOnes) {
  constexpr std::int64_t unit = 1 << 18;
  const Array x = ones({unit}, float32);
  eval(x);
  const auto total = [&] {
    Arrays saved{x + 1};
    for (int i = 0; i < 7; ++i) saved.push_back(saved.back() + 1);
    Array back = saved.back() * 1;
    for (const Array& one : saved | std::views::reverse) back = back + one;
    return max(flip(back + zeros({4, 1}, float32), 0) + 1);
  };
  const auto before = stats().bytes_in_use;
  reset_stats();
  const Array result = total();
  eval(result, {.fuse = false});
  EXPECT_EQ(result.item<float>(), 9 + 44 + 1);
  EXPECT_LE(stats().peak_bytes - before, 10 * unit * 4);
}

TEST_P(Memory, UnfusedChainReusesItsBuffers) {
  const Sample x = sample({10000});
  Array y = x.array;
  for (int i = 0; i < 100; ++i) y = flip(y) + 1;
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(y, {.fuse = false});
  EXPECT_EQ(stats().launches, 100);
  EXPECT_EQ(stats().peak_bytes - before, 2 * 40000);
  EXPECT_EQ(stats().bytes_in_use - before, 40000);
  EXPECT_TRUE(matches(y, tabulate(10000, [&](auto i) { return x[i] + 100; })));
}

TEST_P(Memory, SoDoesAChainOfEverLargerArrays) {
  Array y = input({1000});
  for (int i = 1; i <= 100; ++i) y = concatenate({y, full({100}, i, float32)}, 0);
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(y, {.fuse = false});
  EXPECT_LE(stats().peak_bytes - before, 4 * 44000);
  EXPECT_TRUE(matches(
      y, tabulate(11000, [](auto i) { return i < 1000 ? 0 : std::floor(double(i - 900) / 100); })));
}

}  // namespace
}  // namespace sinter::testing
