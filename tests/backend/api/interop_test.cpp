// The caller's memory, on every device.
#include <numeric>
#include <system_error>
#include <thread>

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/callers_memory.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

Values counting(std::int64_t count) {
  return tabulate(count, [](auto i) { return static_cast<double>(i); });
}

auto refuses_gpu_99(const std::string& caller) {
  return ::testing::ThrowsMessage<DeviceError>(::testing::StartsWith(caller + " asks for cuda:99"));
}

SINTER_DEVICE_SUITE(Interop);

TEST_P(Interop, WrapCopiesNothingAndFindsTheDevice) {
  const CallersFloats memory(counting(6), GetParam());
  const std::int64_t before = stats().bytes_in_use;
  const DeviceScope elsewhere(Device::cpu());
  const Array a = wrap(memory.data(), {2, 3});
  EXPECT_EQ(a.device(), GetParam());
  EXPECT_TRUE(a.is_evaluated());
  EXPECT_EQ(storage_of(a).data<float>(), memory.data());
  const Storage column = storage_of(transpose(a)(1));
  EXPECT_EQ(column.data<float>(), memory.data() + 1);
  EXPECT_EQ(column.strides(), Strides{3});
  EXPECT_EQ(stats().bytes_in_use, before);
  EXPECT_TRUE(matches(a, counting(6)));
}

TEST_P(Interop, WrapFollowsAnyStridesFromAnyAlignment) {
  const CallersFloats memory(counting(4096), GetParam());
  for (const int start : {2048, 2049, 2050, 2052, 2111}) {
    for (const auto& [down, across] : {std::pair{64, 1}, {1, 20}, {-70, 1}, {0, -3}, {1, 1}}) {
      const Array a = wrap(memory.data() + start, {20, 64}, {.strides = {down, across}});
      const auto at = [&, d = down, c = across](auto i) { return start + i / 64 * d + i % 64 * c; };
      EXPECT_TRUE(matches(a * 2, tabulate(1280, [&](auto i) { return 2 * at(i); })));
      const Values totals =
          tabulate(20, [&](auto row) { return 32 * (at(64 * row) + at(64 * row + 63)); });
      EXPECT_TRUE(matches(sum(a, 1), totals));
      EXPECT_TRUE(matches(matmul(a, ones({64, 32}, float32))(_, 31), totals));
    }
  }
}

TEST_P(Interop, WrappedMemoryIsNeverOverwritten) {
  const CallersFloats memory(counting(4096), GetParam());
  const auto fresh = [&] { return wrap(memory.data(), {4096}); };
  Array a = fresh();
  eval(a += 1);
  EXPECT_EQ(a(5).item<float>(), 6);
  a = fresh();
  a.at(7) = -1;
  EXPECT_EQ(a(7).item<float>(), -1);
  a = fresh();
  a.at(array({2, 2})) += 1;
  EXPECT_EQ(a(2).item<float>(), 4);
  a = sort(-fresh(), 0) * 2;
  eval(a);
  EXPECT_EQ(memory.values(), counting(4096));
}

TEST_P(Interop, EachEvalReadsTheMemoryAnewAndACopyDoesNot) {
  const CallersFloats memory(counting(3), GetParam());
  const Array a = wrap(memory.data(), {3});
  const Array kept = copy(a);
  eval(kept);
  for (int round = 1; round <= 3; ++round) {
    eval_into(full({3}, round, float32), memory.data());
    EXPECT_EQ(sum(a).item<float>(), 3 * round);
  }
  EXPECT_TRUE(matches(kept, counting(3)));
}

TEST_P(Interop, TheDeleterRunsOnceAfterTheLastUseAndMayUseSinter) {
  const CallersFloats memory(counting(8), GetParam());
  std::vector<void*> deleted;
  const auto deleter = [&](void* data) {
    EXPECT_EQ(sum(ones({3})).item<int>(), 3);
    deleted.push_back(data);
  };
  Array a = wrap(memory.data() + 7, {8}, {.strides = {-1}, .deleter = deleter});
  std::optional<Storage> part = storage_of(a(Slice{2, 4}));
  const Array total = sum(std::exchange(a, {}));
  part.reset();
  EXPECT_TRUE(deleted.empty());
  EXPECT_EQ(total.item<float>(), 28);
  EXPECT_THAT(deleted, ::testing::ElementsAre(memory.data() + 7));

  EXPECT_THROW(wrap(memory.data(), {-1}, {.deleter = deleter}), ShapeError);
  EXPECT_EQ(deleted.size(), 1);
  wrap(memory.data(), {0}, {.deleter = deleter});
  EXPECT_EQ(deleted.size(), 2);
}

TEST_P(Interop, StorageKeepsItsElementsWhileTheArrayMovesOn) {
  Array a = arange(0, 4096, 1, float32);
  const Storage storage = storage_of(a);
  eval(a += 1);
  a.at(0) = 9;
  eval(a);
  EXPECT_TRUE(matches(wrap(storage.data<float>(), {4096}), counting(4096)));
  EXPECT_ERROR(storage.data<double>(), DTypeError, "Storage::data", "float32", "float64");
  EXPECT_EQ(storage_of(zeros({0})).data(), nullptr);
}

TEST_P(Interop, EvalIntoTakesNoMoreStepsOrMemoryThanEval) {
  const Sample x = sample({64, 64});
  const Array identity = eye(64, float32);
  eval(identity);
  const std::vector<std::function<Array()>> ways_to_give_x{
      [&] { return x.array * 1; },
      [&] { return matmul(x.array, identity); },
      [&] { return reshape(matmul(reshape(x.array, {2, 32, 64}), identity), {64, 64}); },
      [&] { return x.array + 0 * max(x.array, 1, {.keepdims = true}); },
      [&] { return transpose(copy(transpose(x.array) * 1)) * 1; },
      [&] { return x.array; }};
  for (const auto& build : ways_to_give_x) {
    const CallersFloats memory(Values(4096), GetParam());
    const Array y = build();
    reset_stats();
    eval_into(y, memory.data());
    EXPECT_EQ(memory.values(), x.host);
    EXPECT_EQ(stats().launches, 1);
    EXPECT_EQ(stats().peak_bytes, stats().bytes_in_use);
    for (int again = 0; again < 3; ++again) eval_into(y, memory.data());
    EXPECT_EQ(memory.values(), x.host);
    eval_into(zeros({4096}, float32), memory.data());
    EXPECT_TRUE(matches(y, x.host));
  }
}

TEST_P(Interop, EvalIntoWritesItsElementsAndNoOthers) {
  const Sample x = sample({8, 32});
  for (const int start : {512, 513, 516}) {
    for (const auto& [down, across] : {std::pair{32, 1}, {40, 1}, {1, 8}, {-64, 2}}) {
      Values expected(1024, 7);
      const CallersFloats memory(expected, GetParam());
      eval_into(matmul(x.array, eye(32, float32)), memory.data() + start,
                {.strides = {down, across}});
      for (int i = 0; i < 256; ++i) {
        const int place = start + i / 32 * down + i % 32 * across;
        expected.at(static_cast<std::size_t>(place)) = x[i];
      }
      EXPECT_EQ(memory.values(), expected);
    }
  }
}

TEST_P(Interop, EvalIntoMayOverwriteWhatItReads) {
  constexpr int side = 512;
  const CallersFloats memory(counting(std::int64_t{side} * side), GetParam());
  const Array a = wrap(memory.data(), {side, side});
  eval_into(transpose(a), memory.data());
  EXPECT_EQ(memory.values(), tabulate(a.size(), [](auto i) { return i % side * side + i / side; }));
  eval_into(a(0, Slice{_, -1}), memory.data() + 1);
  EXPECT_TRUE(matches(a(0, Slice{_, 4}), {0, 0, side, 2 * side}));
}

TEST_P(Interop, EvalIntoTakesNumbersSortsAndWrites) {
  const CallersFloats memory(Values(4), GetParam());
  eval_into(sort(array({3.0F, 1.0F, 2.0F}), 0), memory.data());
  eval_into(full({}, 5, float32), memory.data() + 3);
  EXPECT_EQ(memory.values(), (Values{1, 2, 3, 5}));
  Array counts = zeros({4}, float32);
  counts.at(array({1, 1, 3})) += 1;
  eval_into(counts, memory.data(), {.options = {.fuse = false}});
  EXPECT_EQ(memory.values(), (Values{0, 2, 0, 1}));
}

TEST_P(Interop, ABadIndexIsReportedBeforeTheCallerGetsTheElements) {
  const CallersFloats memory(Values(2), GetParam());
  const Array x = sample({4}).array;
  EXPECT_THROW(eval_into(x(array({1, 9})), memory.data()), IndexError);
  EXPECT_THROW(storage_of(x(array({1, 9}))), IndexError);
}

TEST_P(Interop, BadDescriptionsAreRefused) {
  const CallersFloats memory(Values(8), GetParam());
  float* data = memory.data();
  EXPECT_ERROR(wrap(static_cast<float*>(nullptr), {2}), ValueError, "wrap", "null");
  EXPECT_ERROR(wrap(data + 1, {2}, float64), ValueError, "wrap", "multiple of 8");
  EXPECT_ERROR(wrap(data, {2, 2}, {.strides = {1}}), ShapeError, "wrap", "2 strides");
  EXPECT_ERROR(wrap(data, {3}, {.strides = {INT64_MIN}}), LimitError, "wrap", "stride");
  EXPECT_THAT([&] { wrap(data, {2}, {.device = Device::cuda(99)}); }, refuses_gpu_99("wrap"));
  EXPECT_ERROR(eval_into(ones({2}), data), DTypeError, "eval_into", "float64", "astype");
  EXPECT_ERROR(eval_into(ones({2, 2}, float32), data, {.strides = {1, 1}}), ValueError, "eval_into",
               "share an address");
  EXPECT_ERROR(StreamScope(nullptr, Device::cpu()), DeviceError, "StreamScope", "no streams");
}

SINTER_EMULATED_SUITE(EmulatedInterop, sm_90);

// The emulator stops at a vector access that is not aligned.
TEST_P(EmulatedInterop, KernelsRespectTheCallersAlignment) {
  const CallersFloats from(counting(1100), Device::cpu());
  for (const int start : {0, 1, 4, 6}) {
    const CallersFloats to(Values(1100), Device::cpu());
    const Array a = wrap(from.data() + start, {1000}, {.device = default_device()});
    eval_into(a + 1, to.data() + 3);
    EXPECT_EQ(to.values(),
              tabulate(1100, [&](auto i) { return i < 3 || i >= 1003 ? 0 : i - 2 + start; }));
  }
}

// A page before one that nothing may touch.
std::shared_ptr<std::byte> last_page_of_mapping(std::size_t page) {
  void* both = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (both == MAP_FAILED || mprotect(both, page, PROT_READ | PROT_WRITE) != 0)
    throw std::system_error(errno, std::generic_category());
  return {static_cast<std::byte*>(both), [page](std::byte* start) { munmap(start, 2 * page); }};
}

TEST_P(EmulatedInterop, NothingAroundTheCallersElementsIsTouched) {
  constexpr std::int64_t rows = 7, columns = 37, count = rows * columns;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::shared_ptr<std::byte> memory = last_page_of_mapping(page);
  const auto at = [](std::int64_t i) { return static_cast<double>(i % 5); };
  for (const DType dtype : {uint8, float16, float32}) {
    void* last = memory.get() + page - count * itemsize(dtype);
    const Array source = (arange(count) % 5).astype(dtype);
    eval_into(reshape(source, {rows, columns}), last, dtype);
    const Array a = wrap(last, {rows, columns}, dtype, {.device = default_device()});
    EXPECT_TRUE(matches(a + 1, tabulate(count, [&](auto i) { return at(i) + 1; })));
    EXPECT_TRUE(matches(sum(a, 1), tabulate(rows, [&](auto row) {
                          const Values line =
                              tabulate(columns, [&](auto i) { return at(row * columns + i); });
                          return std::accumulate(line.begin(), line.end(), 0.0);
                        })));
  }
}

TEST_P(EmulatedInterop, WrapsThatBeginTogetherKeepTheirOwnLengths) {
  const CallersFloats memory(counting(64), Device::cpu());
  const Array few = wrap(memory.data(), {2, 1}, {.device = default_device()});
  const Array all = wrap(memory.data(), {2, 32}, {.device = default_device()});
  EXPECT_TRUE(matches(few + all, tabulate(64, [](auto i) { return i / 32 + i; })));
}

TEST_P(EmulatedInterop, ADestinationNextToTheSourceNeedsNoCopy) {
  const CallersFloats memory(counting(9), Device::cpu());
  const Array a = wrap(memory.data() + 1, {4}, {.device = default_device()});
  reset_stats();
  eval_into(a * 10, memory.data() + 5);
  EXPECT_EQ(stats().launches, 1);
  EXPECT_EQ(memory.values(), (Values{0, 1, 2, 3, 4, 10, 20, 30, 40}));
  eval_into(a * 10, memory.data() + 4);
  EXPECT_EQ(stats().launches, 3);
  EXPECT_EQ(memory.values(), (Values{0, 1, 2, 3, 10, 20, 30, 40, 40}));
}

TEST_P(EmulatedInterop, EachThreadMayChooseItsOwnGpuAndMixingThemIsAnError) {
  const Device first = default_device();
  const Device second = emulator::emulated_gpu(sm_75);
  const Array here = array({1.0F, 2.0F});
  Array there;
  {
    const DeviceScope scope(second);
    there = array({10.0F, 20.0F});
    std::thread([&] { EXPECT_EQ(default_device(), first); }).join();
  }
  EXPECT_EQ(default_device(), first);
  EXPECT_EQ(there.device(), second);
  EXPECT_ERROR(here + there, DeviceError, "operator+", to_string(first), to_string(second), "to()");
  EXPECT_THROW(matmul(here, there), DeviceError);
  EXPECT_THROW(concatenate({here, there}), DeviceError);
  EXPECT_THROW(there.at(_) = here, DeviceError);
  EXPECT_THROW(there(argmax(here)), DeviceError);
  EXPECT_TRUE(matches(here.to(second) + there, {11, 22}));
  EXPECT_THAT([] { const DeviceScope scope(Device::cuda(99)); }, refuses_gpu_99("DeviceScope"));
}

}  // namespace
}  // namespace sinter::testing
