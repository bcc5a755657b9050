// Indices in device data that are out of range.
#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(BadIndices);

void expect_raises(const Array& result, const char* words = "out of range") {
  EXPECT_THAT([&] { result.to_bytes(); },
              ::testing::ThrowsMessage<IndexError>(::testing::HasSubstr(words)));
}

TEST_P(BadIndices, RaiseWhenReadAndTheDeviceGoesOn) {
  const Sample x = sample({4, 6});
  for (const std::int64_t bad : {6LL, -7LL, 1LL << 40, -(1LL << 62)}) {
    const Array picked = x.array(_, array({std::int64_t{1}, bad}));
    EXPECT_NO_THROW(eval(picked));
    expect_raises(
        picked,
        ("index " + std::to_string(bad) + " is out of range for axis 1 with size 6").c_str());
    expect_raises(picked);
  }
  expect_raises(x.array(array({~std::uint64_t{0}})));
  EXPECT_TRUE(matches(x.array(array({-4}), array({-1})), {x[5]}));
}

TEST_P(BadIndices, AreNamedWhereNegativeOnesAreRefused) {
  const Array logits = sample({2, 6}).array;
  expect_raises(nn::cross_entropy(logits, array({1, -2})), "index -2 is out of range for axis 1");
  expect_raises(nn::cross_entropy(logits, array({1, 6})), "index 6 is out of range for axis 1");
  expect_raises(ravel_multi_index({array({1}), array({-1})}, {2, 6}), "index -1 is out of range");
  expect_raises(unravel_index(array({std::numeric_limits<std::int64_t>::min()}), {2, 6})[0]);
}

TEST_P(BadIndices, ReachEverythingComputedFromThem) {
  const Array x = sample({8, 8}).array, rows = array({0, 1, 8});
  const auto picked = [&] { return x(rows); };
  expect_raises(sum(picked()));
  expect_raises(picked()(0));
  expect_raises(picked()(array({0})));
  expect_raises(picked().astype(uint8) < 300);
  expect_raises(where(picked() > 0, x(0), x(0)));
  expect_raises(matmul(picked(), x));
  expect_raises(concatenate({x, picked()})(Slice{_, 2}));
  expect_raises(ones({8})(rows));
  expect_raises(x(Slice{_, 1})(rows));
  expect_raises(max(ones({3, 8})(_, rows), 1));
  EXPECT_THROW(nonzero(picked()), IndexError);

  Array later = picked();
  for (int step = 0; step < 200; ++step) {
    later = later(array({2, 1, 0})) + 1;
    eval(later);
  }
  expect_raises(transpose(later), "index 8");
}

TEST_P(BadIndices, SpareOtherResultsOfTheSameKernel) {
  const Sample x = sample({8});
  const Array bad = x.array(array({0, 9})), good = x.array(array({0, 7}));
  eval(bad, good);
  EXPECT_TRUE(matches(good, {x[0], x[7]}));
  expect_raises(bad);
}

TEST_P(BadIndices, InAWriteSpoilOnlyThatArray) {
  const Sample x = sample({8});
  Array assigned = x.array, added = x.array;
  assigned.at(array({1, 100})) = array({5.0, 6.0});
  added.at(array({-100, 1})) += 1;
  expect_raises(assigned, "index 100");
  expect_raises(added, "index -100");
  EXPECT_TRUE(matches(x.array, x.host));
  added.fill(2);
  EXPECT_TRUE(matches(added, Values(8, 2)));
}

// Lanes past the end, and elements outside a part, compute indices that nobody asked for.
TEST_P(BadIndices, AreNotImaginedWhereNothingIsRead) {
  const Sample x = sample({5});
  const Array shifted = from_host(std::vector<std::int64_t>(1003, 1002));
  EXPECT_TRUE(matches(ones({5})(shifted - 1000), Values(1003, 1)));
  EXPECT_TRUE(matches(pad(x.array(shifted(Slice{_, 2}) - 1000), 1), {0, x[2], x[2], 0}));
}

TEST_P(BadIndices, ChecksThatPassedAreForgotten) {
  const Array order = array({1, 2, 0});
  Array state = array({1.0, 2.0, 3.0});
  for (int step = 0; step < 3001; ++step) {
    state = state(order);
    eval(state);
  }
  EXPECT_TRUE(matches(state, {2, 3, 1}));
}

}  // namespace
}  // namespace sinter::testing
