// Reductions that are matrix products in disguise, at sizes that leave partial tiles and batches.
#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tests/emulator/with_every_schedule.hpp"
#include "tests/support/lines.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using Line = std::function<double(const Values&)>;

// Two sets of points, and plain loops over their pairs.
struct Pairs {
  Pairs(int64_t rows, int64_t columns, int64_t depth, DType dtype = float32)
      : m(rows), n(columns), k(depth), a(sample({m, k}, dtype)), b(sample({n, k}, dtype, 2)) {}

  Array gaps() const { return a.array(_, newaxis, _) - b.array; }
  Array distances() const { return sum(square(gaps()), -1); }

  // For each pair, what `reduce` makes of its gaps. The shape suits `reduce_lines` along a row.
  Sample table(const Line& reduce) const {
    return {input({m, n, 1}), tabulate(m * n, [&](int64_t at) {
              return reduce(
                  tabulate(k, [&](int64_t i) { return a[at / n * k + i] - b[at % n * k + i]; }));
            })};
  }
  Sample table_of_distances() const {
    return table([](Values line) {
      for (double& gap : line) gap *= gap;
      return plain::sum(line);
    });
  }

  int64_t m, n, k;
  Sample a, b;
};

Values product(const Sample& a, const Sample& b, int64_t m, int64_t n, int64_t k) {
  return tabulate(m * n, [&](int64_t at) {
    return plain::sum(
        tabulate(k, [&](int64_t i) { return a[at / n * k + i] * b[i * n + at % n]; }));
  });
}

class Contractions : public WithEverySchedule {};
SINTER_RESCHEDULED_SUITE(Contractions);

TEST_P(Contractions, DistancesWithVectorsAndWithout) {
  for (const Pairs& pairs : {Pairs(68, 44, 72), Pairs(37, 70, 43, float64)}) {
    Values expected = pairs.table_of_distances().host;
    for (double& distance : expected) distance = std::sqrt(distance);
    with_every_schedule([&] { EXPECT_TRUE(matches(sqrt(pairs.distances()), expected, 1e-6)); });
  }
  EXPECT_THAT(tried,
              AllOf(HasSubstr("a contraction"), HasSubstr("threads a result"), HasSubstr("split")));
}

TEST_P(Contractions, ExtremesAndTheirPlaces) {
  const Pairs pairs(35, 20, 67, float16);
  const Values least = pairs.table(plain::min).host, places = pairs.table(plain::argmax).host;
  with_every_schedule([&] {
    const std::vector got{min(pairs.gaps(), -1), argmax(pairs.gaps(), -1)};
    eval(got);
    EXPECT_TRUE(matches(got[0], least));
    EXPECT_TRUE(matches(got[1], places));
  });
}

TEST_P(Contractions, CombinersThatRevisitTheirTerms) {
  const Pairs pairs(9, 18, 70);
  const Values variances = pairs.table(plain::variance).host;
  with_every_schedule([&] { EXPECT_TRUE(matches(var(pairs.gaps(), -1), variances, 1e-5)); });
  EXPECT_THAT(tried, HasSubstr("a contraction"));
  EXPECT_TRUE(matches(nn::logsumexp(pairs.gaps(), -1), pairs.table(plain::logsumexp).host, 1e-5));
}

TEST_P(Contractions, CovariancesStageOneSide) {
  constexpr int64_t rows = 1003, n = 14;
  const Sample x = sample({rows, n}), shift = sample({n}, float32, 2);
  const auto expected = [&](double right_factor) {
    return tabulate(n * n, [&](int64_t at) {
      return plain::sum(tabulate(rows, [&](int64_t row) {
        return (x[row * n + at / n] - shift[at / n]) *
               (x[row * n + at % n] - right_factor * shift[at % n]);
      }));
    });
  };
  for (const double factor : {1.0, 2.0}) {
    with_every_schedule([&] {
      const Array left = x.array - 1.0 * shift.array, right = x.array - factor * shift.array;
      EXPECT_TRUE(matches(sum(left(_, _, newaxis) * right(_, newaxis), 0), expected(factor), 1e-6));
    });
  }
}

// In single precision, the sum would be off by 1e-4 of itself.
TEST_P(Contractions, LongSumsDoNotDrift) {
  constexpr int64_t length = 20001;
  const Array tenths = full({length, 8}, 0.1, float32), units = ones({length, 4}, float32);
  eval(tenths, units);
  with_every_schedule([&] {
    EXPECT_TRUE(
        matches(sum(tenths(_, _, newaxis) * units(_, newaxis), 0), Values(32, length * 0.1), 4e-6));
  });
}

TEST_P(Contractions, GatheredIntegersInBatchesOverTwoAxes) {
  const Sample a = sample({20, 6, 9}, int8), b = sample({2, 17, 9, 6}, int8, 2);
  const Array picks = arange(30) * 7 % 20;
  eval(picks);
  const Values expected = tabulate(2 * 30 * 17, [&](int64_t at) {
    const int64_t row = at / 17 % 30 * 7 % 20, column = at / (30 * 17) * 17 + at % 17;
    return plain::sum(tabulate(54, [&](int64_t i) {
      return std::trunc(a[row * 54 + i]) == std::trunc(b[column * 54 + i % 9 * 6 + i / 9]) ? 1 : 0;
    }));
  });
  const auto agreements = [&](const Array& rows) {
    return sum(a.array(rows)(_, newaxis) == swapaxes(b.array, 2, 3)(_, newaxis), {3, 4});
  };
  with_every_schedule([&] { EXPECT_TRUE(matches(agreements(picks), expected)); });
  EXPECT_THAT(tried, HasSubstr("a contraction"));
  EXPECT_THROW(agreements(picks + 1).to_vector<int>(), IndexError);
}

TEST_P(Contractions, ASecondReductionAlongEitherAxisOrBoth) {
  const Pairs pairs(45, 150, 35);
  const Sample table = pairs.table_of_distances();
  const Values farthest = reduce_lines(table, plain::argmax),
               spreads = reduce_lines(table, plain::variance);
  const Values down = reduce_lines({input({1, 45, 150}), table.host}, plain::sum);
  with_every_schedule([&] {
    const Array distances = pairs.distances();
    const std::vector got{argmax(distances, 1), var(distances, 1)};
    eval(got);
    EXPECT_TRUE(matches(got[0], farthest));
    EXPECT_TRUE(matches(got[1], spreads, 1e-5));
    EXPECT_TRUE(matches(sum(pairs.distances(), 0), down, 1e-6));
    EXPECT_TRUE(matches(argmax(pairs.distances()), {plain::argmax(table.host)}));
  });
  EXPECT_THAT(tried, HasSubstr("without being stored, split"));
}

TEST_P(Contractions, AWeightedSumOfAKernelMatrix) {
  constexpr int64_t m = 200, n = 330, k = 40;
  const Sample a = sample({m, k}), b = sample({k, n}, float32, 2), w = sample({n}, float32, 3);
  Sample weights{input({m, n}), product(a, b, m, n, k)};
  for (double& weight : weights.host) weight = std::exp(weight * -0.01);
  const Values expected = product(weights, w, m, 1, n);
  with_every_schedule([&] {
    EXPECT_TRUE(matches(matmul(exp(matmul(a.array, b.array) * -0.01), w.array), expected, 2e-5));
  });
  EXPECT_THAT(tried, HasSubstr("without being stored"));
}

TEST_P(Contractions, ProductsThatAreGenerated) {
  for (const auto& [m, n, k, dtype] : {std::tuple{9001, 3, 3, float32},
                                       {16, 16, 4003, float32},
                                       {2001, 6, 50, float64},
                                       {3000, 5, 16, complex64}}) {
    const Sample a = sample({m, k}), b = sample({k, n}, float32, 2);
    const Array left = a.array.astype(dtype), right = b.array.astype(dtype);
    eval(left, right);
    EXPECT_THAT(plan({matmul(left, right)}).explain(), HasSubstr("suits cuBLAS badly"));
    EXPECT_TRUE(matches(real(matmul(left, right)), product(a, b, m, n, k), 1e-5));
  }
}

std::string explained(const Array& result) {
  return plan({result}, {}, Target::cuda(90)).explain();
}

// Only its shape matters, and it takes no memory.
Array pending(const Shape& shape, DType dtype = float32) {
  return broadcast_to(input({shape.end()[-1]}, dtype), shape) + 1;
}

TEST(ContractionPlans, NeverStoreAMatrixThatIsOnlyReduced) {
  for (const int64_t n : {3000, 30000}) {
    const Array a = input({n, 64}), b = input({n, 64}), w = input({n});
    const Array held = sqrt(sum(square(a(_, newaxis, _) - b), -1));
    const Array scores = matmul(a, transpose(b));
    for (const Array& result : {argmin(held, 1), min(held, 0), mean(held), argmax(scores, 1),
                                matmul(exp(scores * -0.01), w), matmul(w, tanh(scores))}) {
      const std::vector<Step> steps = plan({result}, {}, Target::cuda(90)).steps();
      ASSERT_EQ(steps.size(), 1) << explained(result);
      EXPECT_EQ(steps[0].bytes_written, result.size() * itemsize(result.dtype()));
    }
  }
}

TEST(ContractionPlans, StoreAMatrixThatIsNeededWhole) {
  const Array a = input({2000, 64});
  const Array distances = sum(square(a(_, newaxis, _) - a), -1);
  EXPECT_THAT(plan({distances, min(distances, 1)}, {}, Target::cuda(90)).explain(),
              AllOf(HasSubstr("a contraction"), Not(HasSubstr("without being stored"))));
  const Array many = input({8192, 64});
  EXPECT_THAT(explained(argmax(flip(matmul(many, transpose(many)), 1), 1)),
              HasSubstr("cuBLAS gemm"));
  EXPECT_THAT(explained(nn::softmax(matmul(a, transpose(a)))), HasSubstr("cuBLAS gemm"));
}

TEST(ContractionPlans, StoreAFewResultsOfManyTerms) {
  const Array tall = input({1 << 18, 16});
  EXPECT_THAT(explained(max(matmul(transpose(tall), tall))),
              AllOf(HasSubstr("threads a result, split"), Not(HasSubstr("without being stored"))));
}

TEST(ContractionPlans, ProductsThatShareAnOperandStayApart) {
  const Array b = input({32, 4096});
  std::vector<Array> tops;
  tops.reserve(6);
  for (int i = 0; i < 6; ++i) tops.push_back(max(matmul(input({2048, 32}), b), 1));
  for (const Step& step : plan(tops, {}, Target::cuda(90)).steps())
    EXPECT_EQ(step.bytes_written, 2048 * 4);
}

TEST(ContractionPlans, SayWhichWayAProductGoesAndWhy) {
  const Array tall = input({1 << 18, 16}), square = input({1024, 1024}),
              sides = input({4000, 24, 24});
  EXPECT_THAT(explained(matmul(square, square)),
              HasSubstr("a generated kernel would be no quicker"));
  EXPECT_THAT(explained(matmul(pending({1024, 1024}), square)), HasSubstr("cuBLAS gemm"));
  EXPECT_THAT(explained(matmul(transpose(tall), tall)), HasSubstr("it is tall and thin"));
  EXPECT_THAT(explained(matmul(input({1 << 20, 3}), input({3, 3}))),
              HasSubstr("inner extent is tiny"));
  EXPECT_THAT(explained(matmul(sides, sides)), HasSubstr("its matrices are small"));
  EXPECT_THAT(explained(matmul(input({64, 1, 64, 64}), input({1, 64, 64, 64}))),
              HasSubstr("partly broadcast"));
  const Array dequantised = input({4096, 4096}, int8).astype(bfloat16) * input({4096, 1}, bfloat16);
  EXPECT_THAT(explained(matmul(dequantised, input({4096, 8}, bfloat16))),
              HasSubstr("an operand is then never stored"));
}

}  // namespace
}  // namespace sinter::testing
