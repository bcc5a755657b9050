// Copies between the host and a device, at sizes that take several pieces and leave a partial one.
#include <numeric>
#include <thread>

#include <gmock/gmock.h>

#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;

std::vector<int> counting(int64_t count, int first = 0) {
  std::vector<int> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

SINTER_DEVICE_SUITE(Transfers);

TEST_P(Transfers, CarryEveryElementEachWay) {
  for (const int64_t count : {(1 << 19) - 1, 1 << 19, 1234567, 9000001}) {
    std::vector<int> host = counting(count);
    const Array uploaded = from_host(host);
    std::ranges::fill(host, -1);  // The caller may use its memory again at once.
    EXPECT_TRUE(all(uploaded == arange(count)));
    EXPECT_TRUE((arange(count).astype(int32) + 5)(Slice{1, count}).to_vector<int>() ==
                counting(count - 1, 6));
  }
}

TEST_P(Transfers, ThreadsShareTheBuffers) {
  constexpr int64_t count = 3000001;
  std::vector<std::jthread> threads;
  for (const int first : {0, 7, 19}) {
    threads.emplace_back([first] {
      for (int turn = 0; turn < 3; ++turn)
        EXPECT_TRUE((from_host(counting(count, first)) + 1).to_vector<int>() ==
                    counting(count, first + 1));
    });
  }
}

TEST_P(Transfers, SafetensorsStreamAndShowTheirProgress) {
  constexpr int64_t count = (1 << 24) + 1001;
  constexpr int64_t total = 4 * count + 12;
  const ScratchFolder folder;
  save_safetensors(folder / "a",
                   {{"large", arange(count).astype(int32)}, {"small", ones({3}, int32)}});
  std::vector<int64_t> reports;
  const auto note = [&, caller = std::this_thread::get_id()](int64_t done, int64_t of) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(of, total);
    reports.push_back(done);
  };
  {
    const std::map<std::string, Array> loaded = load_safetensors(folder / "a", {.progress = note});
    EXPECT_TRUE(all(loaded.at("large") == arange(count)));
    EXPECT_EQ(sum(loaded.at("small")).item<int>(), 3);
  }
  EXPECT_THAT(reports, ::testing::ElementsAre(64 << 20, 4 * count, total));

  const int64_t in_use = stats().bytes_in_use;
  const auto stop = [](int64_t, int64_t) { throw LimitError("enough"); };
  EXPECT_THROW(load_safetensors(folder / "a", {.progress = stop}), LimitError);
  EXPECT_EQ(stats().bytes_in_use, in_use);
}

TEST_P(Transfers, AnyStreamedByteButZeroIsTrue) {
  constexpr std::size_t count = 3 << 20;
  const std::string header =
      R"({"a":{"dtype":"BOOL","shape":[3145728],"data_offsets":[0,3145728]}})";
  std::string file(8, '\0');
  file[0] = static_cast<char>(header.size());
  file += header + std::string(count - 1, '\x82') + '\0';
  const Array flags = load_safetensors(ScratchFolder().write("a", file)).at("a");
  EXPECT_EQ(sum(flags).item<std::size_t>(), count - 1);
}

}  // namespace
}  // namespace sinter::testing
