// Scaled products, singly and in lists, against plain loops.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "tests/calls/gemm/product_cases.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing::products {
namespace {

using enum Placement;

SINTER_DEVICE_SUITE(Gemm);
SINTER_DEVICE_SUITE(GemmBatched);

constexpr std::array inexact_dtypes{float16, bfloat16, float32, float64, complex64, complex128};

Number number(const Scalar& scalar) {
  const auto convert = []<class T>(T value) {
    if constexpr (std::same_as<T, Number>) {
      return value;
    } else {
      return Number(static_cast<double>(value));
    }
  };
  return std::visit(convert, scalar.value());
}

std::string describe(const GemmOptions& options) {
  return label("alpha", number(options.alpha), "beta", number(options.beta), "transposes",
               options.transpose_a, options.transpose_b);
}

Numbers expected_gemm(const Operands& x, const GemmOptions& options) {
  const Numbers scaled = number(options.alpha) * product(x.a, x.b);
  return number(options.beta) == 0.0 ? scaled : scaled + number(options.beta) * x.c;
}

Numbers transposed_if(bool transpose, const Numbers& a) { return transpose ? transposed(a) : a; }

void poison(Numbers& a) { std::ranges::fill(a.values, NAN); }

void expect_gemm(const Operands& x, DType dtype, const GemmOptions& options,
                 Placement placement = dense) {
  const Array y = gemm(stored(transposed_if(options.transpose_a, x.a), dtype, placement),
                       stored(transposed_if(options.transpose_b, x.b), dtype, placement),
                       stored(x.c, dtype, placement), options);
  EXPECT_TRUE(agrees(y, dtype, expected_gemm(x, options), roundings(dtype)))
      << label(x.a.shape, x.b.shape, placement, describe(options));
}

TEST_P(Gemm, ScalesAndAddsWithOneRounding) {
  for (const DType dtype : inexact_dtypes) {
    for (const Size& size : {Size{32, 48, 24}, {19, 35, 21}, {18, 20, 17, {2, 3}}}) {
      for (const auto& [alpha, beta] : {std::pair(1.0, 0.0), {1, 1}, {-1.5, 0.75}, {0, 2}})
        expect_gemm(Operands(size, dtype), dtype, {alpha, beta});
    }
  }
}

TEST_P(Gemm, TakesComplexScales) {
  for (const DType dtype : {complex64, complex128}) {
    expect_gemm(Operands({19, 9, 21}, dtype), dtype, {Number(0.5, -1.5), Number(-2, 0.25)});
    expect_gemm(Operands({19, 9, 21}, dtype), dtype, {Number(0, 1), Number(0, -1), true, true});
  }
}

TEST_P(Gemm, WrapsIntegers) {
  for (const DType dtype : {int8, uint16, int64})
    expect_gemm(Operands({7, 33, 5}, dtype), dtype, {3, 2});
}

TEST_P(Gemm, PromotesByTheTypeOfAScaleAndNotItsValue) {
  const Array a = ones({2, 2}, int32);
  for (const double scale : {0.0, 1.0, 2.0}) {
    EXPECT_EQ(gemm(a, a, a, {.alpha = scale}).dtype(), float64);
    EXPECT_EQ(gemm(a, a, a, {.beta = scale}).dtype(), float64);
  }
}

TEST_P(Gemm, TransposesEitherOperand) {
  for (const DType dtype : {float16, float32, complex128}) {
    for (const Size& size : {Size{19, 35, 21}, {24, 8, 40, {3}}}) {
      for (const auto& [first, second] : {std::pair(true, false), {false, true}, {true, true}})
        expect_gemm(Operands(size, dtype), dtype, {2, -1, first, second});
    }
  }
}

TEST_P(Gemm, TakesViews) {
  for (const Placement placement : {column_major, sliced, shifted, pending})
    expect_gemm(Operands({19, 35, 21}), float32, {2, -1}, placement);
}

TEST_P(Gemm, BroadcastsBatches) {
  Operands x({19, 35, 21, {3}});
  x.b = random_numbers({35, 21});
  expect_gemm(x, float32, {2, -1});
}

TEST_P(Gemm, LeavesAHeldAddendAsItWas) {
  const Operands x({19, 35, 21});
  const Array c = stored(x.c);
  EXPECT_TRUE(agrees(gemm(stored(x.a), stored(x.b), c, {2, 3}), float32, expected_gemm(x, {2, 3})));
  EXPECT_TRUE(agrees(c, float32, x.c));
}

TEST_P(Gemm, TakesEmptyMatrices) {
  for (const Size& size : {Size{4, 0, 6}, {0, 3, 6}, {4, 3, 6, {0}}}) {
    for (const double beta : {0.0, -1.5}) expect_gemm(Operands(size), float32, {2, beta});
  }
}

TEST_P(Gemm, NeverReadsTheAddendWhileBetaIsZero) {
  const auto expect_unread = [](const Size& size, DType dtype) {
    Operands x(size, dtype);
    expect_gemm(x, dtype, {2, 3});  // A plan that reads it must not be replayed as it is.
    poison(x.c);
    expect_gemm(x, dtype, {2, 0});
  };
  for (const DType dtype : inexact_dtypes) expect_unread({19, 35, 21}, dtype);
  expect_unread({4, 0, 6}, float32);
  expect_unread({3, 5, 3, {20}}, float32);
}

// Positive elements in the hundreds, whose sums of products float16 cannot hold.
Operands overflowing_float16(const Size& size) {
  Operands x(size);
  for (Numbers* operand : {&x.a, &x.b})
    *operand = mapped(*operand, [](double value) { return 384 + 64 * value; });
  return x;
}

TEST_P(Gemm, ScalesBeforeItRoundsToFloat16) {
  for (const Size& size : {Size{32, 48, 24}, {19, 35, 21}, {3, 5, 3, {20}}})
    expect_gemm(overflowing_float16(size), float16, {0x1p-16, 1});
}

TEST_P(Gemm, GivesFloat32FromHalfOperandsUnrounded) {
  for (const DType dtype : {float16, bfloat16}) {
    for (const std::int64_t rows : {1, 64}) {
      Array a = zeros({rows, 64}, dtype);
      a.at(Slice{}, Slice{0, 3}) = array({2048.0, 1.0, 0x1p-7}, dtype);
      const Array product = matmul(a, full({64, 48}, 64, dtype), {.dtype = float32});
      EXPECT_EQ(product.dtype(), float32);
      EXPECT_TRUE(matches(product, Values(static_cast<std::size_t>(rows * 48), 64 * 2049 + 0.5)));
    }
  }
  EXPECT_TRUE(
      matches(matmul(full({2}, 100, int8), full({2}, 100, int8), {.dtype = int32}), {20000}));
  EXPECT_THROW(matmul(ones({2}), ones({2}), {.dtype = int64}), DTypeError);
}

TEST_P(Gemm, RefusesShapesThatDoNotFit) {
  const Array a = zeros({2, 3}), b = zeros({3, 4}), c = zeros({2, 4});
  EXPECT_ERROR(gemm(a, a, c), ShapeError, "gemm", "(2, 3)");
  EXPECT_ERROR(gemm(a, b, c, {.transpose_a = true}), ShapeError, "gemm", "(3, 4)");
  for (const Shape& shape : {Shape{4}, {1, 4}, {4, 2}, {1, 2, 4}, {}}) {
    for (const int beta : {0, 1}) {
      SCOPED_TRACE(label("c", shape, "beta", beta));
      EXPECT_ERROR(gemm(a, b, zeros(shape), {.beta = beta}), ShapeError, "gemm", "(2, 4)",
                   to_string(shape));
    }
  }
}

// The arguments of `gemm_batched`, and what it should give.
struct Lists {
  DType dtype = float32;
  GemmOptions options = {};
  std::vector<Array> as = {}, bs = {}, cs = {};
  std::vector<Numbers> expected = {};

  void add(const Operands& x, Placement a = dense, Placement b = dense, Placement c = dense) {
    as.push_back(stored(transposed_if(options.transpose_a, x.a), dtype, a));
    bs.push_back(stored(transposed_if(options.transpose_b, x.b), dtype, b));
    cs.push_back(stored(x.c, dtype, c));
    expected.push_back(expected_gemm(x, options));
  }

  void add(std::initializer_list<Size> sizes) {
    for (const Size& size : sizes) add(Operands(size, dtype));
  }

  std::vector<Array> results() const { return gemm_batched(as, bs, cs, options); }

  // Reads the results one at a time.
  void expect(const std::vector<Array>& ys) const {
    SCOPED_TRACE(label(dtype, describe(options)));
    EXPECT_EQ(ys.size(), expected.size());
    int reports_left = 5;
    for (std::size_t i = 0; i < std::min(ys.size(), expected.size()) && reports_left > 0; ++i) {
      const auto agreement = agrees(ys[i], dtype, expected[i], roundings(dtype));
      EXPECT_TRUE(agreement) << label("place", i, as[i].shape(), bs[i].shape());
      if (!agreement) --reports_left;
    }
  }

  void expect_in_one_launch() const {
    reset_stats();
    const std::vector<Array> ys = results();
    eval(ys);
    EXPECT_EQ(stats().launches, 1) << label(dtype, describe(options));
    expect(ys);
  }
};

TEST_P(GemmBatched, TakesDifferentShapesInEveryDType) {
  for (const DType dtype : inexact_dtypes) {
    Lists lists{dtype, {-1.5, 0.75}};
    lists.add({{1, 1, 1}, {5, 7, 3}, {16, 16, 16}, {33, 2, 65}, {2, 70, 9}});
    lists.expect_in_one_launch();
  }
}

TEST_P(GemmBatched, TakesIntegersAndComplexScales) {
  for (Lists lists : {Lists{int8, {3, 2}}, {complex64, {Number(0.5, -1.5), Number(0, 2)}}}) {
    lists.add({{5, 7, 3}, {9, 33, 4}});
    lists.expect(lists.results());
  }
}

TEST_P(GemmBatched, TakesSidesFromOneTo150) {
  Lists lists{float32, {2, -1}};
  lists.add({{150, 150, 150}, {1, 150, 1}, {150, 1, 150}, {1, 1, 149}, {129, 3, 1}});
  for (const int side : {1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128})
    lists.add({{side, 1 + side * 7 % 40, 1 + side * 37 % 150}, {side, 5, side}});
  lists.expect_in_one_launch();
}

TEST_P(GemmBatched, TakesEveryMixOfLayouts) {
  constexpr std::array placements{dense, column_major, sliced, shifted};
  for (const DType dtype : {float16, float32, complex128}) {
    Lists lists{dtype, {2, -1}};
    for (const Placement a : placements) {
      for (const Placement b : placements) {
        for (const Placement c : placements) lists.add(Operands({5, 9, 6}, dtype), a, b, c);
      }
    }
    lists.expect_in_one_launch();
  }
}

TEST_P(GemmBatched, TakesFlippedMatrices) {
  Lists lists{float32, {2, -1}};
  lists.add(Operands({5, 9, 6}), flipped, dense, dense);
  lists.add(Operands({5, 9, 6}), sliced, flipped, flipped);
  lists.expect(lists.results());
}

TEST_P(GemmBatched, TakesPendingAndRepeatedMatrices) {
  const Operands x({19, 35, 21});
  Lists lists{float32, {2, -1}};
  lists.add(x, pending, dense, dense);
  lists.add(x, sliced, pending, pending);
  lists.add(x);
  lists.as[2] = lists.as[0];
  lists.cs[2] = lists.cs[0];
  lists.expect(lists.results());
  EXPECT_TRUE(agrees(lists.cs[0], float32, x.c));
}

TEST_P(GemmBatched, TransposesEitherOperand) {
  for (const auto& [first, second] : {std::pair(false, true), {true, false}, {true, true}}) {
    Lists lists{float32, {2, -1, first, second}};
    for (const Placement placement : {dense, column_major, sliced})
      lists.add(Operands({19, 35, 21}), placement, placement, placement);
    lists.expect_in_one_launch();
  }
}

TEST_P(GemmBatched, NeedsNoAddendsWhileBetaIsZero) {
  Operands x({5, 7, 3});
  poison(x.c);
  Lists lists{float32, {.alpha = 2}};
  lists.add(x);
  lists.add({{20, 3, 40}});
  lists.expect_in_one_launch();
  SCOPED_TRACE("without cs");
  lists.cs.clear();
  lists.expect_in_one_launch();
}

TEST_P(GemmBatched, ScalesBeforeItRoundsToFloat16) {
  Lists lists{float16, {0x1p-16, 1}};
  for (const Size& size : {Size{5, 7, 3}, {19, 35, 21}}) lists.add(overflowing_float16(size));
  lists.expect_in_one_launch();
}

TEST_P(GemmBatched, TakesEmptyListsAndMatrices) {
  EXPECT_TRUE(gemm_batched({}, {}, {}).empty());
  for (const double beta : {0.0, -1.5}) {
    Lists lists{float32, {2, beta}};
    lists.add({{0, 3, 4}, {3, 4, 0}});
    lists.expect(lists.results());
    lists.add({{4, 0, 6}});
    lists.expect(lists.results());
    lists.add({{5, 7, 3}, {0, 0, 0}, {2, 2, 2}});
    lists.expect(lists.results());
  }
}

TEST_P(GemmBatched, TakesThousandsOfMatrices) {
  Lists lists{float32, {2, -1}};
  for (int i = 0; i < 3000; ++i) lists.add({{1 + i % 5, 1 + i % 7, 1 + i % 3}});
  lists.expect_in_one_launch();
}

TEST_P(GemmBatched, LaunchesOnceWhenResultsAreReadOneAtATime) {
  Lists lists{float32, {2, -1}};
  lists.add({{5, 7, 3}, {20, 3, 40}, {1, 9, 1}, {8, 8, 8}});
  reset_stats();
  lists.expect(lists.results());
  EXPECT_EQ(stats().launches, 1);
}

TEST_P(GemmBatched, ReplaysWithNewScalesAndBuffers) {
  bool planned = false;
  for (const auto& [alpha, beta] : {std::pair(2.0, -1.5), {2, -1.5}, {3, -1.5}, {-0.5, 4}}) {
    Lists lists{float32, {alpha, beta}};
    lists.add({{6, 7, 3}, {20, 4, 40}, {1, 9, 2}});
    const std::vector<Array> ys = lists.results();
    reset_stats();
    eval(ys);
    if (std::exchange(planned, true)) {
      SCOPED_TRACE(describe(lists.options));
      EXPECT_EQ(stats().plan_hits, 1);
      EXPECT_EQ(stats().plan_misses, 0);
      EXPECT_EQ(stats().compilations, 0);
    }
    lists.expect(ys);
  }
}

TEST_P(GemmBatched, RefusesListsThatDoNotFit) {
  const Array a = zeros({2, 3}), b = zeros({3, 4}), c = zeros({2, 4});
  EXPECT_ERROR(gemm_batched({a, a}, {b}, {}), Error, "gemm_batched");
  EXPECT_ERROR(gemm_batched({a, a}, {b, b}, {c}, {.beta = 1}), Error, "gemm_batched");
  EXPECT_ERROR(gemm_batched({a}, {b}, {}, {.beta = 1}), Error, "gemm_batched");
  EXPECT_ERROR(gemm_batched({a, a}, {b, c}, {}), ShapeError, "gemm_batched", "(2, 3)", "(2, 4)");
  EXPECT_ERROR(gemm_batched({a}, {b}, {a}, {.beta = 1}), ShapeError, "gemm_batched", "(2, 3)");
  EXPECT_ERROR(gemm_batched({zeros({3})}, {b}, {}), ShapeError, "gemm_batched", "(3,)");
  EXPECT_ERROR(gemm_batched({zeros({5, 2, 3})}, {b}, {}), ShapeError, "gemm_batched", "(5, 2, 3)");
}

}  // namespace
}  // namespace sinter::testing::products
