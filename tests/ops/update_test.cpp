// What writes cost, and that they keep value semantics when they happen in place.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;
using ::testing::Not;

SINTER_DEVICE_SUITE(Updates);

std::int64_t bytes_moved(const Plan& made) {
  std::int64_t bytes = 0;
  for (const Step& step : made.steps()) bytes += step.bytes_read + step.bytes_written;
  return bytes;
}

Array numbered(std::int64_t rows, std::int64_t columns) {
  Array values = reshape(arange(rows * columns, float32), {rows, columns});
  eval(values);
  return values;
}

TEST_P(Updates, WritingAColumnCostsTheColumn) {
  Array a = input({8192, 8192});
  a.at(_, 5) = arange(8192);
  a.at(_, 6) += a(_, 5) * 2;
  a.at({3, 9}, 7) = 1;
  const Plan made = plan({a});
  EXPECT_LE(bytes_moved(made), 5 * 8192 * 4);
  EXPECT_THAT(made.explain(), Not(HasSubstr("copy of the whole")));
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  eval(a);
  EXPECT_EQ(stats().peak_bytes, before);
  EXPECT_TRUE(matches(a(9, Slice{4, 9}), {0, 9, 18, 1, 0}));
}

TEST_P(Updates, ALaterWriteIsNotSeenByAnyone) {
  Array x = array({3.0, 4.0});
  const Array doubled = x * 2, copy = x, slice = x(Slice{0, 1});
  eval(slice);
  x.at(0) = 0;
  EXPECT_THAT(plan({x}).explain(),
              HasSubstr("copy of the whole float64 (2,) because another array"));
  EXPECT_TRUE(matches(x, {0, 4}));
  EXPECT_TRUE(matches(doubled, {6, 8}));
  EXPECT_TRUE(matches(copy, {3, 4}));
  EXPECT_TRUE(matches(slice, {3}));
}

TEST_P(Updates, PendingReadsRunBeforeAWriteInPlace) {
  Array a = numbered(300, 300);
  const Array row = a(0) * 2, total = sum(a(_, 0));
  a.at(0) = -1;
  EXPECT_LT(bytes_moved(plan({a, row, total})), 10000);
  eval(a, row, total);
  EXPECT_TRUE(matches(row, tabulate(300, [](auto i) { return double(2 * i); })));
  EXPECT_TRUE(matches(total, {300.0 * 299 * 150}));
  EXPECT_TRUE(matches(a(0), Values(300, -1)));
}

TEST_P(Updates, SwappingRowsCostsTheRows) {
  Array a = numbered(300, 300), b = numbered(300, 300);
  {
    const Array first = a(0);
    a.at(0) = a(1);
    a.at(1) = b(2);
    b.at(2) = first;
  }
  EXPECT_LT(bytes_moved(plan({a, b})), 20000);
  eval(a, b);
  EXPECT_TRUE(matches(a(Slice{_, 3}, 1), {301, 601, 601}));
  EXPECT_TRUE(matches(b(Slice{_, 3}, 1), {1, 301, 1}));
}

TEST_P(Updates, OverlappingRegionsSeeOldValuesAndCostTheRegion) {
  Array a = numbered(300, 3000);
  a.at(7, Slice{1, _}) = a(7, Slice{_, -1}) + 0;
  a.at(8) = flip(a(8) * 1);
  a.at(9, arange(2999, -1, -1)) = a(9);
  EXPECT_LT(bytes_moved(plan({a})), 400000);
  eval(a);
  EXPECT_TRUE(
      matches(a(7), tabulate(3000, [](auto i) { return double(21000 + (i == 0 ? 0 : i - 1)); })));
  EXPECT_TRUE(matches(a(8), tabulate(3000, [](auto i) { return double(26999 - i); })));
  EXPECT_TRUE(matches(a(9), tabulate(3000, [](auto i) { return double(29999 - i); })));
}

TEST_P(Updates, ExplainSaysWhyAWriteCopied) {
  Array a = numbered(100, 100);
  Array both;
  {
    const Array old = a;
    a.at(0) = 1;
    both = a + old;
  }
  EXPECT_THAT(plan({a, both}).explain(), HasSubstr("the old value is needed after the write"));
  eval(a, both);
  EXPECT_TRUE(matches(both(Slice{_, 2}, 3), {4, 206}));

  Array repeated = broadcast_to(numbered(1, 100), {100, 100});
  eval(repeated);
  repeated.at({1, 2}) += 1;
  EXPECT_THAT(plan({repeated}).explain(), HasSubstr("because it is a broadcast"));
  EXPECT_TRUE(matches(repeated(Slice{_, 4}, 1), {1, 2, 2, 1}));
}

TEST_P(Updates, AViewThatOwnsItsBufferIsWrittenInPlace) {
  for (const bool evaluated : {false, true}) {
    std::vector<Array> views;
    views.push_back(reshape(numbered(1, 10000), {100, 100}));
    views.push_back(transpose(numbered(100, 100)));
    views.push_back(numbered(201, 100)(Slice{1, _, 2}, Slice{_, _, -1}));
    for (Array& a : views) {
      if (evaluated) eval(a);
      Values expected = (a + 0).to_vector<double>();
      a.at(_, 3) = a(_, 4) + 0.5;
      a.at({7}, {9}) = -1;
      for (std::size_t row = 0; row < 100; ++row)
        expected[row * 100 + 3] = expected[row * 100 + 4] + 0.5;
      expected[709] = -1;
      EXPECT_LT(bytes_moved(plan({a})), 1000);
      const Array line = reshape(a, {-1}), product = matmul(a, eye(100, float32));
      eval(a, line, product);
      for (const Array& result : {a, line, product}) EXPECT_TRUE(matches(result, expected));
    }
  }
}

TEST_P(Updates, APendingWriteHasTheOrderThatItWillKeep) {
  Array a = transpose(numbered(100, 100));
  a.at(0) = 1;
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_TRUE(is_contiguous(a, Order::fortran));
    EXPECT_FALSE(is_contiguous(a, Order::c));
    eval(a);
  }
}

TEST_P(Updates, AWiderRightSideIsCombinedBeforeItIsNarrowed) {
  Array half = full({2}, 1000, float16), single = full({2}, 0x1p100, float32),
        whole = full({2}, 5, int32);
  half.at({0}) /= array({128000.0F});
  single.at({0, 0}) *= array({0x1p-200, 0x1p130});
  single.at({1}) += array({0x1.000001p76});
  whole.at({0}).minimum(array({(1LL << 32) + 1}));
  EXPECT_TRUE(matches(half, {0x1p-7, 1000}));
  EXPECT_TRUE(matches(single, {0x1p30, 0x1.000002p100}));
  EXPECT_TRUE(matches(whole, {5, 5}));
}

TEST_P(Updates, AStencilStepIsOneLaunchAndMemoryStaysFlat) {
  constexpr std::size_t n = 70;
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  Sample u = sample({n, n}, float64);
  const auto step = [&] {
    Array& a = u.array;
    a.at(in, in) = 0.25 * (a(lo, in) + a(hi, in) + a(in, lo) + a(in, hi));
    a.at(0, _) = 100;
    a.at(_, -1) = -3;
    eval(a);
    const Values old = u.host;
    for (std::size_t at = 0; at < n * n; ++at) {
      const std::size_t i = at / n, j = at % n;
      if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
        u.host[at] = 0.25 * (old[at - n] + old[at + n] + old[at - 1] + old[at + 1]);
      if (i == 0) u.host[at] = 100;
      if (j == n - 1) u.host[at] = -3;
    }
  };
  step();
  reset_stats();
  const std::int64_t before = stats().bytes_in_use;
  for (int t = 0; t < 50; ++t) step();
  EXPECT_EQ(stats().launches, 50);
  EXPECT_EQ(stats().compilations, 0);
  EXPECT_EQ(stats().bytes_in_use, before);
  EXPECT_EQ(stats().peak_bytes, before + std::int64_t{n * n * 8});
  EXPECT_TRUE(matches(u.array, u.host));
}

TEST_P(Updates, BoundariesThatReadTheNewInteriorDoNotEachCopy) {
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  Array u = input({512, 512});
  u.at(in, in) = u(lo, in) + u(hi, in) + 1;
  u.at(0, _) = u(1, _);
  u.at(-1, _) = u(-2, _);
  u.at(_, 0) = u(_, 1);
  u.at(_, -1) = u(_, -2);
  EXPECT_LT(bytes_moved(plan({u})), 512 * 512 * 9);
  EXPECT_TRUE(matches(u, Values(std::size_t{512} * 512, 1)));
}

TEST_P(Updates, InterleavedColoursUpdateInPlace) {
  Array u = reshape(numbered(1, 9001), {-1});
  eval(u);
  u.at(Slice{1, _, 2}) = u(Slice{_, -1, 2}) + u(Slice{2, _, 2});
  EXPECT_THAT(plan({u}).explain(), ::testing::AllOf(HasSubstr("1 step"), HasSubstr("in place")));
  EXPECT_TRUE(matches(u, tabulate(9001, [](auto i) { return double(i % 2 == 0 ? i : 2 * i); })));
}

TEST_P(Updates, ManyWritesBeforeOneEval) {
  Array a = zeros({400, 50}, float32);
  for (int row = 1; row < 400; ++row) a.at(row) = a(row - 1) + 1;
  EXPECT_LT(bytes_moved(plan({a})), 400 * 50 * 4 * 4);
  reset_stats();
  EXPECT_TRUE(
      matches(a, tabulate(20000, [](std::int64_t at) { return std::floor(double(at) / 50); })));
  EXPECT_LE(stats().compilations, 4);
}

TEST_P(Updates, TheLastOfManyRepeatedIndicesWins) {
  const Array position = arange(300000);
  Array last = zeros({7}, int64), count = zeros({7}, int16), most = zeros({7}, complex128);
  last.at(position % 7) = position;
  count.at(position % 7) += 1;
  most.at(arange(700) % 7).maximum(arange(700));
  EXPECT_TRUE(matches(last, {299999, 299993, 299994, 299995, 299996, 299997, 299998}));
  EXPECT_TRUE(
      matches(count, tabulate(7, [](auto i) { return i == 0 ? 42858 - 65536 : 42857 - 65536; })));
  EXPECT_TRUE(matches(real(most), tabulate(7, [](auto i) { return double(693 + i); })));
}

TEST_P(Updates, ARangeRepeatsOnlyIfItCrossesZero) {
  const auto after_writes_at = [](const Array& indices) {
    Array a = zeros({3}, float32);
    a.at(indices) = arange(1, indices.size() + 1, float32);
    return a;
  };
  EXPECT_TRUE(matches(after_writes_at(arange(2, -1, -1)), {3, 2, 1}));
  EXPECT_TRUE(matches(after_writes_at(arange(-3, 3)), {4, 5, 6}));
  EXPECT_TRUE(matches(after_writes_at(arange(2, -4, -1)), {6, 5, 4}));
  Array counts = full({2, 2}, 2048, float16);  // Which one write of 1 cannot change.
  counts.at(arange(2), zeros({2, 1}, int64)) += 1;
  EXPECT_TRUE(matches(counts, {2050, 2048, 2050, 2048}));
}

TEST_P(Updates, ABodyThatIsFirstGivenARangeMayLaterBeGivenRepeats) {
  const auto count = [](const Arrays& state) {
    Array counts = full({2}, 2048, float16);
    counts.at(state[0]) += 1;
    return Arrays{state[0] * 0, counts};
  };
  const Array none = zeros({2}, float16);
  const auto compiled = compile(count);
  EXPECT_TRUE(matches(compiled({arange(2), none})[1], {2048, 2048}));
  EXPECT_TRUE(matches(compiled({zeros({2}, int64), none})[1], {2050, 2048}));
  EXPECT_TRUE(matches(iterate(2, {arange(2), none}, count)[1], {2050, 2048}));
}

TEST_P(Updates, WritesToTheDiagonalOfShortSumsFuse) {
  constexpr std::int64_t count = 260;
  const Sample x = sample({count, 3});
  Array squares = sum(square(expand_dims(x.array, 0) - expand_dims(x.array, 1)), -1);
  fill_diagonal(squares, INFINITY);
  Values nearest(count, INFINITY);
  for (std::int64_t pair = 0; pair < count * count; ++pair) {
    const std::int64_t i = pair / count, j = pair % count;
    double total = 0;
    for (int k = 0; k < 3; ++k) total += std::pow(x[3 * i + k] - x[3 * j + k], 2);
    double& least = nearest[static_cast<std::size_t>(i)];
    if (i != j) least = std::min(least, total);
  }
  EXPECT_TRUE(matches(min(squares, 1), nearest));
}

TEST_P(Updates, ProductsAtRepeatedIndicesRoundInOrder) {
  constexpr std::size_t count = 20001;
  const Array factors = 1 + sample({count}).array / 300;
  const std::vector<float> host = factors.to_vector<float>();
  std::vector<float> expected(7, 1);
  for (std::size_t i = 0; i < count; ++i) expected[i * i % 7] *= host[i];
  for (std::size_t i = 0; i < count; ++i) expected[i % 7] /= host[i];
  Array a = ones({7}, float32);
  a.at(square(arange(count)) % 7) *= factors;
  a.at(arange(count) % 7) /= factors;
  EXPECT_EQ(a.to_vector<float>(), expected);
}

TEST_P(Updates, ScatterAddKeepsSubnormals) {
  Array a = zeros({1}, float32);
  a.at({0, 0, 0}) += 0x1p-140;
  EXPECT_TRUE(matches(a, {3 * 0x1p-140}));
}

template <class Step>
std::int64_t compilations_over_a_thousand(Step&& step) {
  reset_stats();
  for (int i = 0; i < 1000; ++i) step(i);
  return stats().compilations;
}

TEST_P(Updates, SweepsAndGrowingSlicesCompileAFewKernels) {
  const Sample x = sample({2000}), m = sample({1000, 64});
  Array out = input({1000, 37});
  EXPECT_LE(compilations_over_a_thousand([&](int i) { eval(x.array(Slice{i, i + 1000}) * 2 + 1); }),
            2);
  // The first two lengths are planned exactly, before the loop is noticed.
  EXPECT_LE(compilations_over_a_thousand([&](int i) { eval(exp(x.array(Slice{_, i + 1}))); }), 3);
  EXPECT_LE(
      compilations_over_a_thousand([&](int i) { eval(sum(square(x.array(Slice{_, i + 1})))); }), 3);
  // Lengths of 1, 2, 64 and 1000 each have a kernel of their own, and the rest share one.
  EXPECT_LE(compilations_over_a_thousand([&](int i) { eval(mean(m.array(Slice{_, i + 1}), 0)); }),
            5);
  EXPECT_LE(compilations_over_a_thousand([&](int i) { eval(max(m.array(Slice{_, i + 1}), 1)); }),
            4);
  EXPECT_LE(
      compilations_over_a_thousand([&](int i) { eval(cumsum(x.array(Slice{i, 2 * i + 2}))); }), 4);
  EXPECT_LE(compilations_over_a_thousand([&](int i) { eval(roll(x.array, i) * 3); }), 3);
  EXPECT_LE(compilations_over_a_thousand([&](int i) {
              out.at(i) = x.array(Slice{i, i + 37}) * i;
              eval(out);
            }),
            2);
  EXPECT_TRUE(matches(out, tabulate(37000, [&](std::int64_t at) {
                        const std::int64_t row = at / 37;
                        return x[row + at % 37] * double(row);
                      })));
}

}  // namespace
}  // namespace sinter::testing
