#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>

#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/philox.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using random::Generator;
using std::int64_t, std::uint64_t;
__extension__ using Wide = unsigned __int128;

SINTER_DEVICE_SUITE(Draws);

constexpr uint64_t seed = 0xfedcba9876543210;

uint64_t long_word(uint64_t stream, int64_t position) {
  return uint64_t{philox_word(seed, stream, 2 * position + 1)} << 32 |
         philox_word(seed, stream, 2 * position);
}

// Expects each value of `draws` to come up within five standard deviations of its share.
void expect_shares(const Array& draws, const Values& shares) {
  const Values values = draws.to_vector<double>();
  const auto total = static_cast<double>(values.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    EXPECT_NEAR(static_cast<double>(std::ranges::count(values, static_cast<double>(i))),
                total * shares[i], 5 * std::sqrt(total * shares[i] * (1 - shares[i])))
        << "of " << i;
  }
}

// The known answers that come with Random123, by D. E. Shaw Research.
TEST(Philox, TheReferenceGivesThePublishedVectors) {
  EXPECT_EQ(philox({0, 0, 0, 0}, {0, 0}),
            (PhiloxWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
            (PhiloxWords{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (PhiloxWords{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(Draws, BitsArePhilox) {
  EXPECT_TRUE(matches(Generator(0).bits({4}), {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  Generator generator(seed, ~uint64_t{0} / 3);
  for (const int length : {1, 7, 1001, 1001, 70003}) {
    const uint64_t stream = generator.stream();
    EXPECT_TRUE(matches(generator.bits({length}),
                        tabulate(length, [&](auto i) { return philox_word(seed, stream, i); })));
    EXPECT_EQ(generator.bits({length}, uint64).to_vector<uint64_t>().back(),
              long_word(stream + 1, length - 1));
  }
}

TEST_P(Draws, DependOnPositionAloneHoweverTheyAreRead) {
  const auto drawn = [] { return Generator(seed).bits({33, 103}); };
  const auto word = [](int64_t row, int64_t column) {
    return philox_word(seed, 0, row * 103 + column);
  };
  EXPECT_TRUE(matches(transpose(drawn()) + 0,
                      tabulate(33 * 103, [&](auto i) { return word(i % 33, i / 33); })));
  for (int start = 0; start < 5; ++start) {
    EXPECT_TRUE(matches(drawn()(_, Slice{start, start + 96}) + 0,
                        tabulate(33 * 96, [&](auto i) { return word(i / 96, i % 96 + start); })));
  }
  EXPECT_TRUE(matches(drawn()(5, Slice{_, _, -2}) + 0,
                      tabulate(52, [&](auto i) { return word(5, 102 - 2 * i); })));
  Values rows(33), columns(103);
  for (std::size_t i = 0; i < rows.size() * columns.size(); ++i) {
    rows[i / 103] += word(0, static_cast<int64_t>(i));
    columns[i % 103] += word(0, static_cast<int64_t>(i));
  }
  EXPECT_TRUE(matches(sum(drawn(), 1), rows));
  EXPECT_TRUE(matches(sum(drawn(), 0), columns));
  constexpr int64_t far = int64_t{1} << 40;
  EXPECT_TRUE(matches(Generator(seed).bits({2 * far})(Slice{far - 5, far + 5}) + 0,
                      tabulate(10, [](auto i) { return philox_word(seed, 0, far - 5 + i); })));
}

TEST_P(Draws, AreTheSameInsidePadding) {
  for (const DType dtype : {uint32, uint64}) {
    const auto drawn = [&] { return (Generator(seed).bits({1000}, dtype) & 0xffff).astype(int32); };
    const auto at = [&](int64_t i) {
      return i < 0 || i >= 1000 ? 0 : philox_word(seed, 0, dtype == uint32 ? i : 2 * i) & 0xffff;
    };
    for (const int n : {1, 4, 8}) {
      EXPECT_TRUE(
          matches(pad(drawn(), n), tabulate(1000 + 2 * n, [&](auto i) { return at(i - n); })));
      EXPECT_TRUE(matches(concatenate({zeros({n}, int32), drawn()}),
                          tabulate(1000 + n, [&](auto i) { return at(i - n); })));
      EXPECT_TRUE(matches(roll(drawn(), n),
                          tabulate(1000, [&](auto i) { return at((i + 1000 - n) % 1000); })));
    }
  }
}

TEST_P(Draws, UniformsAreTheLeadingBits) {
  for (const auto& [dtype, kept] : {std::pair(bfloat16, 8), {float16, 11}, {float32, 24}}) {
    const Values expected = tabulate(999, [bits = kept](auto i) {
      return std::ldexp(philox_word(seed, 0, i) >> (32 - bits), -bits);
    });
    EXPECT_TRUE(matches(Generator(seed).uniform({999}, dtype), expected));
  }
  const auto unit = [](uint64_t stream, int64_t i) {
    return std::ldexp(static_cast<double>(long_word(stream, i) >> 11), -53);
  };
  EXPECT_TRUE(matches(Generator(seed).uniform(-3, 0.1, {999}),
                      tabulate(999, [&](auto i) { return -3 + 3.1 * unit(0, i); })));
  EXPECT_TRUE(matches(imag(Generator(seed).uniform({999}, complex128)),
                      tabulate(999, [&](auto i) { return unit(~uint64_t{0}, i); })));
  EXPECT_TRUE(matches(Generator(seed).bernoulli(0.3, {999}),
                      tabulate(999, [&](auto i) { return unit(0, i) < 0.3; })));
  const Values narrow = Generator(seed).uniform(1, 2, {9999}, bfloat16).to_vector<double>();
  EXPECT_EQ(std::ranges::min(narrow), 1);
  EXPECT_EQ(std::ranges::max(narrow), 2 - 0x1p-7);
  // One draw in 512 rounds to the upper end, and must not turn up at the lower.
  EXPECT_GT(std::ranges::min(Generator(seed).uniform(0, 1, {9999}, bfloat16).to_vector<double>()),
            0);
}

TEST_P(Draws, IntegersScaleTheBits) {
  using Limits = std::numeric_limits<int64_t>;
  EXPECT_TRUE(matches(Generator(seed).integers(-128, 128, {999}, int8), tabulate(999, [](auto i) {
                        return static_cast<double>(long_word(0, i) >> 56) - 128;
                      })));
  constexpr uint64_t count = 0xc000000000000001;
  const auto wide = Generator(seed).integers(5, count + 5, {999}, uint64).to_vector<uint64_t>();
  const auto all =
      Generator(seed).integers(Limits::min(), uint64_t{1} << 63, {999}).to_vector<int64_t>();
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const uint64_t leading = long_word(0, static_cast<int64_t>(i));
    const Wide trailing = Wide{long_word(~uint64_t{0}, static_cast<int64_t>(i))} * count >> 64;
    ASSERT_EQ(wide[i], 5 + static_cast<uint64_t>((Wide{leading} * count + trailing) >> 64));
    ASSERT_EQ(all[i], static_cast<int64_t>(leading ^ (uint64_t{1} << 63)));
  }
  expect_shares(Generator(1).integers(0, 3, {30000}), {1. / 3, 1. / 3, 1. / 3});
}

TEST_P(Draws, NormalsInvertTheDistributionFunction) {
  for (const DType dtype : {float32, float64}) {
    const Values z = Generator(seed).normal({20000}, dtype).to_vector<double>();
    const bool is_single = dtype == float32;
    for (int64_t i = 0; const double value : z) {
      const uint64_t bits = is_single ? philox_word(seed, 0, i++) : long_word(0, i++);
      const double tail = std::ldexp(static_cast<double>(bits | 1), is_single ? -33 : -65);
      ASSERT_NEAR(std::erfc(std::abs(value) / std::numbers::sqrt2) / 2 / tail, 1,
                  is_single ? 1e-5 : 3e-14);
      ASSERT_EQ(value > 0, bits % 2 == 1);
    }
  }
  expect_shares(Generator(1).normal(3, 2, {50000}) > 5, {0.841345, 0.158655});
  // The squared magnitude of a complex normal is exponential.
  expect_shares(abs(Generator(1).normal({50000}, complex64)) < 1, {1 / std::numbers::e});
}

TEST_P(Draws, AreTheSameFusedAndUnfused) {
  const auto bytes = [](bool fuse) {
    Generator generator(seed);
    const Shape shape{50, 21};
    const std::vector<Array> draws{
        generator.uniform(shape, float32) * 3 + 1, generator.normal(1, 2, shape, float16) * 3 + 1,
        generator.normal(shape) * 3 + 1, sum(generator.integers(0, 9, shape), 1),
        generator.permutation(99) + 1};
    eval(draws, {.fuse = fuse});
    std::vector<std::vector<std::byte>> all(draws.size());
    std::ranges::transform(draws, all.begin(), &Array::to_bytes);
    return all;
  };
  EXPECT_EQ(bytes(true), bytes(false));
}

TEST_P(Draws, PermutationsSortTheBits) {
  std::vector<std::pair<uint64_t, double>> keyed(500);
  for (int i = 0; auto& entry : keyed) entry = {long_word(0, i), i}, ++i;
  std::ranges::sort(keyed);
  const auto item = [&](int64_t i) { return keyed[static_cast<std::size_t>(i)].second; };
  EXPECT_TRUE(matches(Generator(seed).permutation(500), tabulate(500, item)));
  EXPECT_TRUE(matches(Generator(seed).permutation(reshape(arange(1000), {2, 500}), 1)(1) - 500,
                      tabulate(500, item)));
  EXPECT_TRUE(matches(Generator(seed).choice(500, {2, 3}, {.replace = false}), tabulate(6, item)));
}

TEST_P(Draws, AFewOfVeryManyAreTheFirstDistinctIntegers) {
  for (const int64_t n : {int64_t{5'000'000}, int64_t{1} << 32}) {
    Values expected;
    std::set<uint64_t> seen;
    for (int64_t i = 0; expected.size() < 20'000; ++i) {
      const auto item =
          static_cast<uint64_t>(Wide{long_word(0, i)} * static_cast<uint64_t>(n) >> 64);
      if (seen.insert(item).second) expected.push_back(static_cast<double>(item));
    }
    EXPECT_TRUE(matches(Generator(seed).choice(n, {100, 200}, {.replace = false}), expected));
  }
}

TEST_P(Draws, ChoicesFollowTheirOdds) {
  Generator generator(1);
  const Array odds = array({0, 5, 0, 1, 4, 0});
  expect_shares(generator.choice(4, {20000}), {0.25, 0.25, 0.25, 0.25});
  expect_shares(generator.choice(6, {20000}, {.p = odds}), {0, 0.5, 0, 0.1, 0.4, 0});
  expect_shares(generator.choice(2, {20000}, {.p = array({1e308, 1e308})}), {0.5, 0.5});
  expect_shares(generator.bernoulli(array({0.0, 0.5}), {20000, 2}), {0.75, 0.25});
  std::vector<Array> pairs(600);
  for (Array& pair : pairs) pair = generator.choice(6, {2}, {.replace = false, .p = odds});
  const Array chosen = stack(pairs);
  expect_shares(chosen(_, 0), {0, 0.5, 0, 0.1, 0.4, 0});
  expect_shares(chosen(_, 1), {0, 7. / 18, 0, 1. / 6, 4. / 9, 0});
  EXPECT_EQ(generator.choice(ones({2, 6, 3}), {4, 5}, {.axis = 1}).shape(), Shape(2, 4, 5, 3));
  EXPECT_EQ(generator.choice(0, {0}).size(), 0);
  EXPECT_EQ(generator.choice(1, {}).item<int>(), 0);
}

TEST_P(Draws, ALoopMakesOnePlanAndStoresNoDraw) {
  Generator generator(seed);
  const auto inside = [&] {
    const Array x = generator.uniform({100'000}, float32),
                y = generator.uniform({100'000}, float32);
    return sum(x * x + y * y < 1);
  };
  EXPECT_EQ(step_count({inside()}), 1);
  for (int warming = 0; warming < 3; ++warming) eval(inside());
  reset_stats();
  const uint64_t stream = generator.stream();
  const auto counted = inside().item<int>();
  EXPECT_EQ(stats().plan_misses, 0);
  EXPECT_LT(stats().peak_bytes - stats().bytes_in_use, 100'000);
  int expected = 0;
  for (int i = 0; i < 100'000; ++i) {
    const float x = static_cast<float>(philox_word(seed, stream, i) >> 8) * 0x1p-24F;
    const float y = static_cast<float>(philox_word(seed, stream + 1, i) >> 8) * 0x1p-24F;
    expected += x * x + y * y < 1;
  }
  EXPECT_EQ(counted, expected);
}

TEST(DrawPlans, NeighboursShareTheirBlocks) {
  const Array z = Generator(1).normal({1 << 14, 1 << 8}, float32);
  for (const Array& result : {z + 1, sum(z), sum(z, 0), sum(z, 1), mean(exp(cumsum(z, 1)), 1)}) {
    EXPECT_THAT(plan({result}, {}, Target::cuda(90)).steps().at(0).source,
                ::testing::HasSubstr("= draw_chunk<u32, 4, 4>"));
  }
}

TEST(DrawErrors, AreThrownAtTheCallAndUseNoStream) {
  Generator g(1);
  EXPECT_ERROR(g.bits({1}, int32), DTypeError, "bits", "int32");
  EXPECT_ERROR(g.uniform({1}, int32), DTypeError, "uniform", "integers");
  EXPECT_ERROR(g.uniform({-1}), ShapeError, "uniform", "negative");
  EXPECT_ERROR(g.uniform(2, 1, {1}), ValueError, "uniform", "2 to 1");
  EXPECT_ERROR(g.uniform(0, 1e5, {1}, float16), ValueError, "uniform", "float16");
  EXPECT_ERROR(g.uniform(0, NAN, {1}), ValueError, "uniform", "nan");
  EXPECT_ERROR(g.normal(0, -1, {1}), ValueError, "normal", "stddev");
  EXPECT_ERROR(g.integers(3, 3, {1}), ValueError, "integers", "empty");
  EXPECT_ERROR(g.integers(0, 257, {1}, uint8), ValueError, "integers", "uint8");
  EXPECT_ERROR(g.integers(0, 2.5, {1}), DTypeError, "integers", "2.5");
  EXPECT_ERROR(g.bernoulli(1.5, {1}), ValueError, "bernoulli", "1.5");
  EXPECT_ERROR(g.bernoulli(ones({2, 1}), {3}), ShapeError, "bernoulli", "(2, 1)");
  EXPECT_ERROR(g.permutation(-1), ValueError, "permutation", "-1");
  EXPECT_ERROR(g.permutation(ones({2}), 1), ShapeError, "permutation", "1");
  EXPECT_ERROR(g.choice(0, {1}), ValueError, "choice", "0 items");
  EXPECT_ERROR(g.choice(2, {3}, {.replace = false}), ValueError, "choice", "replacement");
  EXPECT_ERROR(g.choice(2, {1}, {.p = ones({3})}), ShapeError, "choice", "(3,)");
  EXPECT_ERROR(g.choice(2, {1}, {.p = array({-1, 2})}), ValueError, "choice", "negative");
  EXPECT_ERROR(g.choice(2, {2}, {.replace = false, .p = array({0, 2})}), ValueError, "choice",
               "only 1");
  EXPECT_EQ(g.stream(), 0);
}

}  // namespace
}  // namespace sinter::testing
