// Kinds of fault that array compilers are prone to. Each runs with its inputs pending, and again
// with them evaluated, since a pending input loads nothing.
#include <cmath>
#include <limits>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

class Pitfalls : public ::testing::TestWithParam<std::tuple<Device, bool>> {
 protected:
  void SetUp() override {
    if (device().is_cuda() && !has_gpu()) GTEST_SKIP() << "no GPU";
    set_default_device(device());
  }
  void TearDown() override { set_default_device(Device::cpu()); }

  static Device device() { return std::get<0>(GetParam()); }

  static Array given(const Array& array) {
    if (std::get<1>(GetParam())) eval(array);
    return array;
  }

  // Built by selection from constants, so that it can stay pending.
  static Array given(const Values& values, DType dtype = float32) {
    const Array position = arange(values.size());
    Array result = zeros(position.shape(), dtype);
    for (std::size_t i = 0; i < values.size(); ++i) {
      result = where(position == i, full({}, values[i], dtype), result);
    }
    return given(result);
  }
};

INSTANTIATE_TEST_SUITE_P(, Pitfalls,
                         ::testing::Combine(::testing::Values(Device::cpu(), Device::cuda(0)),
                                            ::testing::Bool()),
                         [](const auto& test) {
                           return std::string(std::get<1>(test.param) ? "evaluated_" : "pending_") +
                                  (std::get<0>(test.param).is_cpu() ? "cpu" : "cuda");
                         });

TEST_P(Pitfalls, RewritesKeepSpecialValuesAndRounding) {
  EXPECT_TRUE(matches(given({nan, inf, 2}) * 0, {nan, nan, 0}));
  EXPECT_TRUE(matches(1 / -given(Values{0.0}), {-inf}));
  EXPECT_TRUE(matches(1 / sum(given(Values{-0.0})), {inf}));
  EXPECT_TRUE(matches(given(Values{2049}).astype(float16).astype(float32), {2048}));
  EXPECT_TRUE(matches(where(given({1, 0}, bool_), inf, nan), {inf, nan}));
}

TEST_P(Pitfalls, NothingContractsIntoAnFma) {
  const auto factor = [] { return given(Values{4097}); };
  EXPECT_TRUE(matches(factor() * factor() - factor() * factor(), {0}));
  EXPECT_TRUE(matches(factor() * factor() - 16785408, {0}));
}

TEST_P(Pitfalls, NaNWinsExtremes) {
  const Array x = given({2, nan, 7});
  EXPECT_TRUE(matches(max(x), {nan}));
  EXPECT_TRUE(matches(argmax(x), {1}));
}

TEST_P(Pitfalls, IntegersWrapAndNeverTrap) {
  constexpr double top = std::numeric_limits<std::int32_t>::max();
  const auto ints = [](const Values& values) { return given(values, int32); };
  EXPECT_TRUE(matches(floor_divide(ints({-9, 9, -top - 1, 1}), ints({4, -4, -1, 0})),
                      {-3, -3, -top - 1, 0}));
  const Array most = ints({top});
  EXPECT_TRUE(matches(most + 1, {-top - 1}));
  EXPECT_TRUE(matches(most + 1 > most, {0}));
}

TEST_P(Pitfalls, TheLeastNarrowIntegerIsItsOwnNegative) {
  for (const auto& [dtype, least, rest] : {std::tuple(int16, -32768.0, 2.0), {int8, -128.0, 2.0}}) {
    for (const Array& x : {given({least}, dtype), given(Values(40, least), dtype)}) {
      const auto each = [&](double value) { return Values(std::size_t(x.size()), value); };
      const auto expect_least = [&](const auto& wrapped) {
        EXPECT_TRUE(matches(wrapped().astype(int64), each(least)));
        EXPECT_TRUE(matches(wrapped().astype(float32), each(least)));
        EXPECT_TRUE(matches(remainder(wrapped().astype(int64), 5), each(rest)));
        EXPECT_TRUE(matches(wrapped() < 0, each(1)));
      };
      expect_least([&] { return -x; });
      expect_least([&] { return abs(x); });
      expect_least([&] { return 0 - x; });
      expect_least([&] { return floor_divide(x, -1); });
    }
  }
}

TEST_P(Pitfalls, OutputsOfTwoShapes) {
  const Array a = given(ones({2, 3}, float32)) + 1, b = given(ones({3}, float32)) + 1;
  eval(a, b);
  EXPECT_TRUE(matches(a, Values(6, 2)));
  EXPECT_TRUE(matches(b, Values(3, 2)));
}

TEST_P(Pitfalls, VarianceSurvivesALargeOffset) {
  EXPECT_TRUE(matches(var(given({10000, 10001, 10002})), {2.0 / 3}, 1e-6));
  const Array alternating = given((arange(1000000) % 2).astype(float32) + 1e7);
  EXPECT_TRUE(matches(var(alternating), {0.25}, 1e-6));
}

TEST_P(Pitfalls, MaskedSoftmax) {
  const Array x = given(where(arange(131072) < 65536, -inf, zeros({1, 131072}, float32)));
  EXPECT_TRUE(
      matches(nn::softmax(x), tabulate(131072, [](auto i) { return i < 65536 ? 0 : 0x1p-16; })));
}

TEST_P(Pitfalls, LongSumsDoNotDrift) {
  EXPECT_TRUE(matches(sum(given(full({1000000}, 0.1, float32))), {1e5}, 1e-6));
  EXPECT_TRUE(matches(sum(given(full({1000000, 3}, 0.1, float32)), 0), Values(3, 1e5), 1e-6));
  EXPECT_TRUE(matches(sum(given(ones({70000}, float16)).astype(bfloat16)), {70144}));
}

TEST_P(Pitfalls, StatisticsOfOneElement) {
  const Array x = given(Values{-3});
  EXPECT_TRUE(matches(mean(x), {-3}));
  EXPECT_TRUE(matches(var(x, {.ddof = 1}), {nan}));
  EXPECT_TRUE(matches(sqrt(mean(square(flip(x)))), {3}));
}

TEST_P(Pitfalls, NoHiddenTf32) {
  const Array x = given(full({256, 256}, 1 + 0x1p-12, float32));
  EXPECT_TRUE(matches(matmul(x, given(eye(256, float32))), Values(65536, 1 + 0x1p-12)));
}

TEST_P(Pitfalls, MoreElementsThanThirtyTwoBitsCount) {
  const Array x = given(ones({3, 1LL << 31}, bool_));
  EXPECT_TRUE(matches(sum(x, 1), Values(3, 0x1p31)));
}

TEST_P(Pitfalls, StridesBeyondThirtyTwoBits) {
  constexpr std::int64_t last = (1LL << 31) + 3;
  Array x = given(zeros({last + 1}, uint8));
  x.at(0) = 7;
  x.at(-1) = 9;
  EXPECT_TRUE(matches(given(x)(Slice{0, last + 1, last}) + 1, {8, 10}));
  EXPECT_TRUE(matches(x(given({last, 0}, int64)), {9, 7}));
}

TEST_P(Pitfalls, ViewsAtEveryAlignment) {
  const Array x = given(arange(9, float32));
  EXPECT_TRUE(matches(2 * x(Slice{0, 8}), {0, 2, 4, 6, 8, 10, 12, 14}));
  EXPECT_TRUE(matches(2 * x(Slice{1, 9}), {2, 4, 6, 8, 10, 12, 14, 16}));
  const Array halves = reshape(given(arange(65, float16))(Slice{1, 65}), {8, 8});
  EXPECT_TRUE(matches(matmul(halves, given(eye(8, float16))),
                      tabulate(64, [](auto i) { return double(i + 1); })));
  const Array mask = given(arange(200) % 3 == 0);
  for (int k = 0; k <= 70; ++k) {
    EXPECT_TRUE(
        matches(~mask(Slice{k, 200}), tabulate(200 - k, [&](auto i) { return (i + k) % 3 != 0; })));
  }
}

TEST_P(Pitfalls, LongMasks) {
  const Array position = given(arange(3000001));
  EXPECT_TRUE(matches(position(given(position % 3 == 0)),
                      tabulate(1000001, [](auto i) { return double(3 * i); })));
}

TEST_P(Pitfalls, BatchesBeyondTheGridLimit) {
  for (const DType dtype : {float32, int32}) {
    const Array product =
        matmul(given(ones({65536, 2, 3}, dtype)), given(ones({65536, 3, 1}, dtype)));
    EXPECT_TRUE(matches(product, Values(131072, 3)));
  }
}

TEST_P(Pitfalls, EmptyArrays) {
  const Array x = given(zeros({0, 3}, float32));
  EXPECT_EQ(min(x, 1).shape(), Shape{0});
  EXPECT_THROW(min(x, 0), ShapeError);
  EXPECT_TRUE(all(x == given(ones({0, 3}, float32))).item<bool>());
}

TEST_P(Pitfalls, NegativeStrides) {
  EXPECT_TRUE(matches(given(flip(given(arange(4)))) * 3 + 1, {10, 7, 4, 1}));
  const Array reversed = given(flip(given(reshape(arange(6), {2, 3}))));
  EXPECT_TRUE(matches(reversed(given({0, 1}, int64), given({2, 0}, int64)), {3, 2}));
}

TEST_P(Pitfalls, AddingItsOwnTranspose) {
  for (const std::int64_t n : {2, 512}) {
    Array a = given(reshape(arange(n * n, float32), {n, n}));
    a += transpose(a);
    EXPECT_TRUE(matches(a, tabulate(n * n, [&](auto at) {
                          const std::int64_t mirrored = at % n * n + at / n;
                          return double(at + mirrored);
                        })));
  }
}

TEST_P(Pitfalls, ExpressionOutlivesItsLocals) {
  const auto make = [] {
    const int c = 3;
    return given({1, 2}) * c;
  };
  EXPECT_TRUE(matches(make(), {3, 6}));
}

TEST_P(Pitfalls, SumOfFiveThousandArrays) {
  Array total = zeros({8}, float32);
  for (int i = 0; i < 5000; ++i) total = total + given(full({8}, i, float32));
  EXPECT_TRUE(matches(total, Values(8, 4999 * 2500)));
}

TEST_P(Pitfalls, BatchNormBeyondCudnnsLimits) {
  const Array x = given(reshape(arange(65536) % 2, {65536, 1, 1, 1}).astype(float32));
  const auto norm = nn::batch_norm(x, given(Values{1}), given(Values{0}), {.eps = 0});
  EXPECT_TRUE(matches(norm.y, tabulate(65536, [](auto i) { return i % 2 == 0 ? -1 : 1; }), 1e-5));
}

}  // namespace
}  // namespace sinter::testing
