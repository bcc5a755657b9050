#include <cmath>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

CustomOp<float(float, float)> leaky() {
  return {"leaky",
          {"x", "slope"},
          "x > 0 ? x : slope * x  // as in a rectifier",
          [](float x, float slope) { return x > 0 ? x : slope * x; }};
}

void check_fusing() {
  const Sample x = sample({37, 5});
  const Sample slopes = sample({5}, float16, 2);
  const Array y = sum(leaky()(x.array + 1, slopes.array), 1);
  EXPECT_EQ(step_count({y}), 1);
  EXPECT_TRUE(matches(y, tabulate(37, [&](auto row) {
                        double total = 0;
                        for (int i = 0; i < 5; ++i) {
                          const double shifted = x[5 * row + i] + 1;
                          total += shifted > 0 ? shifted : slopes[i] * shifted;
                        }
                        return total;
                      })));
}

// Ops of one name, on small arrays that could share a launch, and in one kernel. The emulator
// cannot run a shared launch.
void check_namesakes(bool together) {
  const CustomOp<int(int)> next("abs", {"n"}, "abs(n) + 1", [](int n) { return std::abs(n) + 1; });
  const CustomOp<int(int)> twice("abs", {"n"}, "abs(n) * 2", [](int n) { return std::abs(n) * 2; });
  const Array a = array({-3, 4}).astype(int32);
  const Array b = array({5, -6, 7}).astype(int32);
  eval(a, b);
  const std::vector results{next(a), twice(b)};
  if (together) eval(results);
  EXPECT_TRUE(matches(results[0], {4, 5}));
  EXPECT_TRUE(matches(results[1], {10, 12, 14}));
  EXPECT_TRUE(matches(next(a) * 100 + twice(a), {406, 508}));
  EXPECT_TRUE(matches(next(b), {6, 7, 8}));
  EXPECT_TRUE(matches(twice(b), {10, 12, 14}));
}

void check_mixed_types() {
  const CustomOp<bool(double, std::int8_t, bool, std::uint64_t, float)> mixed(
      "mixed", {"a", "b", "c", "d", "e"}, "c ? a + b > e : d >> 63",
      [](double a, std::int8_t b, bool c, std::uint64_t d, float e) {
        return c ? a + b > e : d >> 63 != 0;
      });
  const Sample x = sample({3000}, float64);
  const Array result = mixed(x.array, -1, arange(3000) % 2 == 0, ~std::uint64_t{0}, -0.5);
  EXPECT_EQ(result.dtype(), bool_);
  EXPECT_TRUE(matches(result, tabulate(3000, [&](auto i) { return i % 2 == 1 || x[i] > 0.5; })));
}

SINTER_DEVICE_SUITE(CustomOps);
SINTER_EMULATED_SUITE(EmulatedCustomOps, sm_90);

TEST_P(CustomOps, BroadcastConvertAndFuse) { check_fusing(); }
TEST_P(CustomOps, MayShareAName) { check_namesakes(true); }
TEST_P(CustomOps, TakeManyOperandsOfMixedTypes) { check_mixed_types(); }
TEST_P(EmulatedCustomOps, BroadcastConvertAndFuse) { check_fusing(); }
TEST_P(EmulatedCustomOps, MayShareAName) { check_namesakes(false); }
TEST_P(EmulatedCustomOps, TakeManyOperandsOfMixedTypes) { check_mixed_types(); }

TEST_P(CustomOps, DefinedAgainOrGivenOtherNumbersCompileNothing) {
  const Sample x = sample({100});
  eval(leaky()(x.array, 0.5));
  reset_stats();
  EXPECT_TRUE(matches(leaky()(x.array, 0.25),
                      tabulate(100, [&](auto i) { return x[i] > 0 ? x[i] : x[i] / 4; })));
  EXPECT_EQ(stats().plan_misses, 0);
}

TEST_P(CustomOps, WorkOnNumbersEmptyArraysAndPartsOfArrays) {
  EXPECT_EQ(leaky()(-2, 0.5).item<float>(), -1);
  EXPECT_EQ(leaky()(zeros({0, 3}), 1).shape(), (Shape{0, 3}));
  Array x = array({-4.0F, -8.0F, 2.0F, -6.0F});
  x.at(Slice{1, _}) = leaky()(x(Slice{_, -1}), 0.5);
  EXPECT_TRUE(matches(x, {-4, -2, -4, 2}));
}

TEST_P(CustomOps, NeedAFunctionOnlyOnTheCpu) {
  const CustomOp<int(unsigned)> bits("bits", {"word"}, "__popc(word)");
  const Array words = array({0U, 7U, 0xFFFFFFFFU});
  if (GetParam().is_cuda()) {
    EXPECT_TRUE(matches(bits(words), {0, 3, 32}));
  } else {
    EXPECT_ERROR(bits(words), DeviceError, "bits", "on the CPU", "function");
  }
}

TEST(CustomOpErrors, ComeAtTheCallThatIsWrong) {
  using Unary = CustomOp<int(int)>;
  EXPECT_ERROR(Unary("two words", {"x"}, "x"), ValueError, "CustomOp", "\"two words\"");
  EXPECT_ERROR(Unary("f", {"x) {"}, "x"), ValueError, "CustomOp", "is not a name");
  const Unary same("same", {"n"}, "n", [](int n) { return n; });
  EXPECT_ERROR(same(ones({2})), DTypeError, "same", "n is int32", "float64", "astype");
  EXPECT_ERROR(same(0.5), DTypeError, "same", "float64");
  EXPECT_ERROR(leaky()(ones({2}), ones({3})), ShapeError, "leaky", "(2,)", "(3,)");
}

TEST(CustomOpErrors, ShowWhatNvrtcSays) {
  if (!SINTER_HAS_CUDA) GTEST_SKIP() << "no NVRTC";
  using Unary = CustomOp<float(float)>;
  EXPECT_ERROR(Unary("typo", {"x"}, "expff(x) + 1"), ValueError, "CustomOp",
               "typo does not compile", "identifier \"expff\" is undefined", "expff(x) + 1");
}

}  // namespace
}  // namespace sinter::testing
