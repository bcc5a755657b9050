// The kernel for a few queries, against plain loops.
#include "tests/calls/attention/plain_attention.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using ::testing::HasSubstr;

SINTER_DEVICE_SUITE(SplitKeys);
SINTER_EMULATED_SUITE(EmulatedSplitKeys, sm_90);

void expect_right(const PlainAttention& plain, const Format& format) {
  SCOPED_TRACE(::testing::Message() << format.dtype << plain.q.shape << plain.v.shape);
  const Array y = swapaxes(
      graph::make_call(calls::Attention(plain.settings()), plain.operands(format))[0], 1, 2);
  EXPECT_THAT(plan({y}, {}, Target::cuda(90)).explain(), HasSubstr("the keys split"));
  EXPECT_TRUE(format.holds(y, plain.result()));
}

void expect_right(const AttentionCase& sizes, const Format& format = {bfloat16}) {
  expect_right(PlainAttention(sizes), format);
}

void check_lengths() {
  PlainAttention plain({.batch = 3,
                        .heads = 3,
                        .key_heads = 1,
                        .queries = 2,
                        .keys = 1100,
                        .causal = true,
                        .lengths = {1037, 0, 1}});
  plain.fill_past_lengths(NAN);
  expect_right(plain, {bfloat16});
}

void check_odd_layouts() {
  expect_right(
      {.queries = 3, .keys = 50, .width = 37, .value_width = 5, .mask_shape = {2, 1, 3, 50}},
      {.dtype = float64, .storage = Storage::transposed});
}

TEST_P(SplitKeys, InEveryDtypeAndLayout) {
  for (const DType dtype : {float16, bfloat16, float32, float64})
    expect_right({.heads = 4, .key_heads = 2, .queries = 1, .keys = 300, .width = 64}, {dtype});
  for (const Storage storage : {Storage::offset, Storage::strided})
    expect_right({.queries = 2, .keys = 70}, {.dtype = float16, .storage = storage});
  expect_right({.batch = 1, .queries = 1, .keys = 1200, .width = 256, .scale = 0.06}, {float64});
  expect_right({.batch = 1, .queries = 4, .keys = 1, .width = 96, .value_width = 8});
  check_odd_layouts();
}

TEST_P(SplitKeys, OverALongCache) {
  expect_right({.batch = 1, .heads = 7, .key_heads = 1, .queries = 1, .keys = 9001, .width = 32});
  expect_right({.batch = 300, .heads = 2, .key_heads = 1, .queries = 1, .keys = 140, .width = 8});
}

TEST_P(SplitKeys, ReadNoKeyPastItsLength) { check_lengths(); }

TEST_P(SplitKeys, GiveZerosOrElseNanWhereNothingIsSeen) {
  for (const bool is_by_hand : {false, true}) {
    for (const bool mask_adds : {false, true}) {
      PlainAttention plain({.queries = 2,
                            .keys = 1100,
                            .mask_shape = {1, 2, 2, 1100},
                            .is_by_hand = is_by_hand,
                            .mask_adds = mask_adds});
      std::fill_n(plain.mask.value().values.begin(), 1100 + 1050, -HUGE_VAL);
      expect_right(plain, {float32});
    }
  }
}

TEST_P(EmulatedSplitKeys, StayInBounds) {
  check_lengths();
  check_odd_layouts();
}

}  // namespace
}  // namespace sinter::testing
