// Past each limit comes a quick error, in a child process with little memory and time.
#include <sinter/sinter.hpp>

#include "tests/io/capped.hpp"

namespace sinter::testing {
namespace {

template <class Expected>
void expect_quick(const char* cause, const std::function<void()>& work) {
  const auto child = [&] {
    try {
      if (cap_resources()) work();
    } catch (const Expected& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), ::testing::HasSubstr(cause));
}

constexpr std::int64_t billion = 1'000'000'000;

TEST(Limits, AThirteenthAxis) {
  const Array most = ones(std::vector(12, 1));
  EXPECT_EQ(sum(most + 1).item<int>(), 2);
  expect_quick<LimitError>("12 axes", [] { zeros(std::vector(13, 1)); });
  expect_quick<LimitError>("12 axes", [&] { expand_dims(most, 0); });
  expect_quick<LimitError>("12 axes", [&] { most(indexing::newaxis); });
  expect_quick<LimitError>("12 axes", [&] { stack({most, most}); });
  expect_quick<LimitError>("12 axes", [&] { most(most.astype(int64), indexing::ellipsis); });
}

TEST(Limits, TooManyElementsHoweverTheyComeAbout) {
  const Array column = zeros({billion, 1});
  const Array most = zeros({std::int64_t{1} << 56}, bool_);
  const std::function<void()> ways[] = {[] { zeros({billion, billion}); },
                                        [] { zeros({billion, billion, billion, billion}); },
                                        [] { eye(billion); },
                                        [] { arange(INT64_MAX); },
                                        [] { linspace(0, 1, INT64_MAX); },
                                        [] { random::Generator(1).uniform({billion, billion}); },
                                        [&] { static_cast<void>(column + transpose(column)); },
                                        [&] { broadcast_to(column, {billion, billion}); },
                                        [&] { matmul(column, transpose(column)); },
                                        [&] { outer(column, column); },
                                        [&] { kron(column, column); },
                                        [&] { tile(column, {billion, billion}); },
                                        [&] { repeat(column, billion * billion); },
                                        [&] { concatenate({most, most}); },
                                        [&] { pad(column, INT64_MAX / 2); }};
  for (int way = 0; const auto& work : ways) {
    SCOPED_TRACE(way++);
    expect_quick<LimitError>("2^56", work);
  }
}

TEST(Limits, AnArrayWithinThemThatMemoryCannotHold) {
  const Array vast = ones({std::int64_t{1} << 56}, complex128);
  EXPECT_EQ(real(vast(-1)).item<double>(), 1);
  expect_quick<OutOfMemory>("has no room", [&] { eval(vast); });
  expect_quick<OutOfMemory>("has no room", [&] { vast.to_vector<float>(); });
  expect_quick<OutOfMemory>("has no room", [&] { vast.to_vector<bool>(); });
  expect_quick<OutOfMemory>("has no room", [&] { vast.to_bytes(); });
  expect_quick<OutOfMemory>("has no room", [&] { eval(sort(real(vast), 0)); });
}

TEST(Limits, ListsAndTablesOnTheHost) {
  constexpr std::int64_t vast = std::int64_t{1} << 40;
  const Array pair = zeros({2}), line = zeros({vast});
  const std::function<void()> lists[] = {
      [&] { array_split(pair, vast); },   [&] { array_split(pair, INT64_MAX); },
      [&] { hsplit(line, vast); },        [&] { unstack(line); },
      [&] { unstack(zeros({vast, 0})); }, [&] { diff(line, vast / 2); }};
  for (const auto& work : lists) expect_quick<LimitError>("2^24", work);
  const std::function<void()> tables[] = {
      [&] { repeat(pair, {vast, 1}); }, [&] { insert(line, {1, 2}, 0); },
      [&] { insert(line, Slice{}, 0); }, [&] { erase(line, {1, 2}); }};
  for (const auto& work : tables) expect_quick<LimitError>("2^30", work);
  if (!can_cap_memory) return;
  expect_quick<OutOfMemory>("has no room", [&] { array_split(pair, 1 << 24); });
  expect_quick<OutOfMemory>("has no room", [&] { repeat(pair, {billion, 1}); });
}

TEST(Limits, MoreBlocksThanAGridHas) {
  const Array rows = zeros({std::int64_t{1} << 44, 64}, float32);
  expect_quick<LimitError>("2^31 blocks", [&] { plan({rows}, {}, Target::cuda(90)).steps(); });
}

}  // namespace
}  // namespace sinter::testing
