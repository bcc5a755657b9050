// The products that have a kernel or a library call of their own, against plain loops.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ostream.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using enum Placement;

SINTER_DEVICE_SUITE(Gemm);
SINTER_DEVICE_SUITE(GemmBatched);
SINTER_DEVICE_SUITE(KronMatvec);
SINTER_DEVICE_SUITE(MatmulLayouts);
SINTER_DEVICE_SUITE(Epilogues);

constexpr std::array real_dtypes{float16, bfloat16, float32, float64};
constexpr std::array inexact_dtypes{float16, bfloat16, float32, float64, complex64, complex128};

// The parts of a case, for a trace.
template <class... Parts>
std::string label(const Parts&... parts) {
  return (fmt::format("{} ", fmt::streamed(parts)) + ...);
}

// Room for a result to be rounded so many times.
Allowance roundings(DType dtype, double count = 1) {
  if (dtype == bool_ || isdtype(dtype, DTypeKind::integral)) return {};
  return {count * finfo(dtype).eps / 2};
}

// The product of m × k and k × n matrices.
struct Size {
  int m, k, n;
  Shape batch = {};

  Shape matrices(int rows, int columns) const {
    Shape shape = batch;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }

  friend std::ostream& operator<<(std::ostream& out, const Size& size) {
    return out << size.matrices(size.m, size.k) << " by " << size.matrices(size.k, size.n);
  }
};

struct Operands {
  Numbers a, b, c;

  explicit Operands(const Size& size, DType dtype = float32)
      : a(random_numbers(size.matrices(size.m, size.k), dtype)),
        b(random_numbers(size.matrices(size.k, size.n), dtype)),
        c(random_numbers(size.matrices(size.m, size.n), dtype)) {}
};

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
    // OpenBLAS has no half types, so the CPU converts before and after.
    if (default_device().is_cuda() || itemsize(dtype) > 2) {
      EXPECT_EQ(stats().launches, 1) << label(dtype, describe(options));
    }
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

void expect_kron_matvec(const std::vector<Shape>& factor_shapes, Shape x_batch,
                        DType dtype = float32, Placement placement = dense) {
  std::vector<Numbers> factors;
  std::vector<Array> arrays;
  std::string shapes;
  std::int64_t length = 1;
  for (const Shape& shape : factor_shapes) {
    factors.push_back(random_numbers(shape, dtype));
    arrays.push_back(stored(factors.back(), dtype, placement));
    shapes += label(shape);
    length *= shape[shape.size() - 1];
  }
  x_batch.push_back(length);
  const Numbers x = random_numbers(x_batch, dtype);
  const Numbers expected = kronecker_product(factors, x);
  // Each factor may round, and the terms of a small element are as large as any other's.
  const Allowance allowance{roundings(dtype, 3 * static_cast<double>(factors.size())).relative,
                            largest(expected)};
  EXPECT_TRUE(agrees(kron_matvec(arrays, stored(x, dtype, placement)), dtype, expected, allowance))
      << label("factors", shapes, "x", x.shape, placement);
}

TEST_P(KronMatvec, PutsTheFirstFactorOutermost) {
  // The Kronecker product has the rows (5 6 10 12) and (15 18 20 24).
  const Array y = kron_matvec({array({{1.0, 2.0}, {3.0, 4.0}}), array({{5.0, 6.0}})},
                              array({1.0, 10.0, 100.0, 1000.0}));
  EXPECT_TRUE(agrees(y, float64, {{2}, {13065, 26195}}));
}

TEST_P(KronMatvec, TakesOneToSixFactorsOfSizesOneToEight) {
  for (const auto& [count, size] : std::vector<std::pair<std::size_t, int>>{
           {1, 7}, {2, 8}, {4, 5}, {6, 3}, {2, 1}, {3, 6}, {5, 4}, {6, 2}})
    expect_kron_matvec(std::vector(count, Shape{5, size, size}), {5});
}

TEST_P(KronMatvec, TakesAVectorTooLongForSharedMemory) {
  expect_kron_matvec(std::vector(6, Shape{8, 8}), {});
}

TEST_P(KronMatvec, TakesMixedAndRectangularFactors) {
  expect_kron_matvec({{2, 2}, {7, 7}, {1, 1}, {4, 4}}, {3});
  expect_kron_matvec({{8, 2}, {1, 5}, {3, 1}, {2, 7}}, {3});
}

TEST_P(KronMatvec, BroadcastsBatches) {
  expect_kron_matvec({{3, 3}, {4, 4}}, {301});
  expect_kron_matvec({{301, 3, 3}, {4, 4}}, {});
  expect_kron_matvec({{2, 1, 3, 3}, {5, 4, 4}}, {1, 5});
  expect_kron_matvec({{3, 3}, {4, 4}}, {0});
}

TEST_P(KronMatvec, TakesViews) {
  for (const Placement placement : {column_major, sliced})
    expect_kron_matvec({{7, 3, 3}, {7, 4, 4}}, {7}, float32, placement);
}

TEST_P(KronMatvec, TakesEveryDType) {
  for (const DType dtype :
       std::vector<DType>{float16, bfloat16, float32, float64, complex64, complex128, bool_, int8,
                          int16, int32, int64, uint8, uint16, uint32, uint64})
    expect_kron_matvec({{7, 3, 3}, {7, 4, 4}}, {7}, dtype);
}

TEST_P(KronMatvec, RefusesShapesThatDoNotFit) {
  const Array a = zeros({2, 3}), x = zeros({9});
  EXPECT_ERROR(kron_matvec({}, x), Error, "kron_matvec");
  EXPECT_ERROR(kron_matvec({a, a}, zeros({4})), ShapeError, "kron_matvec", "(4,)");
  EXPECT_ERROR(kron_matvec({a, zeros({3})}, x), ShapeError, "kron_matvec", "(3,)");
  EXPECT_ERROR(kron_matvec({a}, zeros({})), ShapeError, "kron_matvec", "0-d");
  EXPECT_ERROR(kron_matvec({zeros({4, 2, 3}), a}, zeros({5, 9})), ShapeError, "kron_matvec");
}

void expect_matmul(const Operands& x, DType dtype, Placement a = dense, Placement b = dense) {
  EXPECT_TRUE(agrees(matmul(stored(x.a, dtype, a), stored(x.b, dtype, b)), dtype, product(x.a, x.b),
                     roundings(dtype)))
      << label(x.a.shape, a, "by", x.b.shape, b);
}

TEST_P(MatmulLayouts, BatchesOfTinyMatrices) {
  for (const Size& size : std::vector<Size>{{3, 3, 3, {1001}},
                                            {1, 13, 1, {16}},
                                            {11, 15, 13, {3, 7}},
                                            {16, 16, 16, {19}},
                                            {1, 1, 1, {17}},
                                            {15, 1, 9, {33}}})
    expect_matmul(Operands(size), float32);
}

TEST_P(MatmulLayouts, TinyMatricesInEveryDTypeAndLayout) {
  const Size size{5, 7, 3, {67}};
  for (const DType dtype :
       std::vector<DType>{float16, float32, complex128, bfloat16, float64, complex64})
    expect_matmul(Operands(size, dtype), dtype);
  expect_matmul(Operands(size), float32, column_major, sliced);
  expect_matmul(Operands(size), float32, sliced, column_major);
  expect_matmul(Operands(size), float16, shifted, shifted);
}

TEST_P(MatmulLayouts, TinyMatricesThatBroadcast) {
  for (const auto& [a, b] :
       {std::pair(Shape{67, 5, 7}, Shape{7, 3}), {{5, 7}, {67, 7, 3}}, {{6, 1, 5, 7}, {4, 7, 3}}}) {
    const Numbers left = random_numbers(a), right = random_numbers(b);
    EXPECT_TRUE(agrees(matmul(stored(left), stored(right)), float32, product(left, right)))
        << label(a, "by", b);
  }
}

// The extents suit the tensor cores' widest loads, but the addresses do not.
TEST_P(MatmulLayouts, HalfTypesAtOddAddresses) {
  for (const DType dtype : {float16, bfloat16}) {
    for (const Size& size : {Size{32, 64, 48}, {32, 64, 48, {3}}}) {
      for (const auto& [a, b] : {std::pair(shifted, dense), {dense, shifted}, {shifted, shifted}})
        expect_matmul(Operands(size), dtype, a, b);
    }
  }
}

TEST_P(MatmulLayouts, AWindowThatSlidesOutOfAlignment) {
  const Numbers line = random_numbers({32 * 64 + 8}), b = random_numbers({64, 48});
  for (const DType dtype : {float16, bfloat16}) {
    const Array whole = stored(line, dtype), right = stored(b, dtype);
    for (const int start : {8, 1, 4, 2, 0, 3}) {
      const auto first = line.values.begin() + start;
      const Numbers a{{32, 64}, {first, first + 32L * 64}};
      const Array window = reshape(whole(Slice{start, start + 32 * 64}), a.shape);
      EXPECT_TRUE(agrees(matmul(window, right), dtype, product(a, b), roundings(dtype)))
          << "from " << start;
    }
  }
}

enum class Activation : std::uint8_t { none, relu, gelu_tanh };

// `activation(alpha * product + beta * c + bias)`, less the parts that are left out.
struct Formula {
  const char* name;
  std::optional<double> alpha = {};
  bool adds_c = false;
  std::optional<double> beta = {};
  bool adds_bias = false;
  Activation activation = Activation::none;

  template <class Matrix>
  Matrix before_activation(Matrix y, const Matrix& c, const Matrix& bias) const {
    if (alpha) y = *alpha * y;
    if (adds_c) y = y + (beta ? *beta * c : c);
    return adds_bias ? y + bias : y;
  }

  Array activated(const Array& y) const {
    if (activation == Activation::none) return y;
    return activation == Activation::relu ? nn::relu(y) : nn::gelu_tanh(y);
  }

  double activated(double y) const {
    if (activation == Activation::none) return y;
    if (activation == Activation::relu) return y < 0 ? 0 : y;
    return 0.5 * y * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (y + 0.044715 * y * y * y)));
  }
};

const std::vector<Formula> formulas{
    {.name = "alpha", .alpha = -0.75},
    {.name = "c", .adds_c = true},
    {.name = "beta c", .adds_c = true, .beta = 1.5},
    {.name = "alpha, beta c", .alpha = 0.5, .adds_c = true, .beta = -1.25},
    {.name = "bias", .adds_bias = true},
    {.name = "relu", .activation = Activation::relu},
    {.name = "gelu", .activation = Activation::gelu_tanh},
    {.name = "bias, relu", .adds_bias = true, .activation = Activation::relu},
    {.name = "bias, gelu", .adds_bias = true, .activation = Activation::gelu_tanh},
    {"alpha, beta c, bias, relu", 0.25, true, -0.5, true, Activation::relu},
};

enum class Inputs : std::uint8_t { finite, with_nan_and_infinity };

// Each lands in rows or columns of its own, so that most of the result stays finite.
void plant_nan_and_infinity(Operands& x, Numbers& bias) {
  x.a.values.front() = NAN;
  x.a.values.back() = HUGE_VAL;
  x.c.values[x.c.values.size() / 2] = NAN;
  x.c.values[x.c.values.size() / 2 + 1] = -HUGE_VAL;
  bias.values[2] = NAN;
  bias.values[3] = HUGE_VAL;
}

// Each formula has operands of its own. They share an eval, and so any kernel that they need.
void expect_formulas(const std::vector<Formula>& list, const Size& size, DType dtype,
                     const Options& options = {}, Inputs inputs = Inputs::finite) {
  std::vector<Array> ys;
  std::vector<Numbers> expected;
  for (const Formula& formula : list) {
    Operands x(size);
    Numbers bias = random_numbers({size.n});
    if (inputs == Inputs::with_nan_and_infinity) plant_nan_and_infinity(x, bias);
    ys.push_back(formula.activated(formula.before_activation(
        matmul(stored(x.a, dtype), stored(x.b, dtype)), stored(x.c, dtype), stored(bias, dtype))));
    expected.push_back(mapped(formula.before_activation(product(x.a, x.b), x.c, bias),
                              [&](double y) { return formula.activated(y); }));
  }
  eval(ys, options);
  for (std::size_t i = 0; i < list.size(); ++i) {
    // Unfolded, each term is rounded, and terms of up to 6 may cancel.
    Allowance allowance{roundings(dtype, 4).relative, 4};
    if (options.fast_math && list[i].activation == Activation::gelu_tanh)
      allowance.relative = std::max(allowance.relative, 1e-3);
    EXPECT_TRUE(agrees(ys[i], dtype, expected[i], allowance))
        << label(list[i].name, size, "fast_math", options.fast_math);
  }
}

const Size aligned{32, 16, 48}, odd{19, 21, 35};

TEST_P(Epilogues, GiveTheirFormula) {
  for (const DType dtype : real_dtypes) {
    for (const Size& size : {aligned, odd, {24, 16, 32, {3}}}) {
      for (const bool fast_math : {false, true})
        expect_formulas(formulas, size, dtype, {.fast_math = fast_math});
    }
  }
}

TEST_P(Epilogues, SubtractEitherWay) {
  for (const DType dtype : {float16, float32, complex128}) {
    for (const Size& size : {aligned, Size{5, 3, 4, {20}}}) {
      const Operands x(size, dtype);
      const Array a = stored(x.a, dtype), b = stored(x.b, dtype), c = stored(x.c, dtype);
      const Numbers p = product(x.a, x.b);
      const Allowance allowance{4 * roundings(dtype).relative, largest(p)};
      EXPECT_TRUE(agrees(c - 2 * matmul(a, b), dtype, x.c + -2.0 * p, allowance)) << dtype;
      EXPECT_TRUE(agrees(matmul(a, b) - c, dtype, p + -1.0 * x.c, allowance)) << dtype;
      EXPECT_TRUE(agrees(0.5 * c - matmul(a, b), dtype, 0.5 * x.c + -1.0 * p, allowance)) << dtype;
    }
  }
}

TEST_P(Epilogues, FollowAReshapeButNotABroadcast) {
  const Numbers a = random_numbers({12, 8}), b = random_numbers({8, 16}), p = product(a, b);
  for (const Shape& shape : {Shape{3, 4, 16}, Shape{24, 8}, Shape{192}}) {
    const Numbers c = random_numbers(shape), row = random_numbers({shape[shape.size() - 1]});
    const auto reshaped = [&] { return reshape(matmul(stored(a), stored(b)), shape); };
    EXPECT_TRUE(agrees(reshaped() + stored(c), float32, Numbers{shape, p.values} + c)) << shape;
    EXPECT_TRUE(agrees(reshaped() + stored(row), float32, Numbers{shape, p.values} + row)) << shape;
  }
  const Numbers larger = random_numbers({2, 12, 16});
  EXPECT_TRUE(agrees(matmul(stored(a), stored(b)) + stored(larger), float32, larger + p));
}

TEST_P(Epilogues, KeepNanAndInfinity) {
  for (const DType dtype : real_dtypes) {
    for (const Size& size : {aligned, odd})
      expect_formulas(formulas, size, dtype, {}, Inputs::with_nan_and_infinity);
  }
}

// A library reads nothing that it scales by 0, whereas 0 times NaN or infinity is NaN.
TEST_P(Epilogues, KeepNanWhenAScaleBecomesZero) {
  for (const DType dtype : {float32, float16}) {
    for (const auto& [alpha, beta] : {std::pair(0.5, 1.5), {0, 1.5}, {0.5, 0}, {0, 0}, {1, 0.5}}) {
      SCOPED_TRACE(label("alpha", alpha, "beta", beta));
      expect_formulas({{"alpha, beta c", alpha, true, beta}}, aligned, dtype, {},
                      Inputs::with_nan_and_infinity);
    }
  }
}

TEST_P(Epilogues, FollowTheFloorOfAMaximum) {
  for (const bool fast_math : {false, true}) {
    for (const double floor : {0, 1, 0, -2}) {
      const Operands x(aligned);
      const Numbers bias = random_numbers({aligned.n});
      const Array y = maximum(matmul(stored(x.a), stored(x.b)) + stored(bias), floor);
      eval(y, {.fast_math = fast_math});
      const auto raised = [&](double value) { return std::max(value, floor); };
      EXPECT_TRUE(agrees(y, float32, mapped(product(x.a, x.b) + bias, raised)))
          << label("floor", floor, "fast_math", fast_math);
    }
  }
}

TEST_P(Epilogues, TellAColumnFromABias) {
  const Operands x({32, 16, 32});
  const Numbers column = random_numbers({32, 1});
  EXPECT_TRUE(agrees(matmul(stored(x.a), stored(x.b)) + stored(column), float32,
                     product(x.a, x.b) + column));
}

TEST_P(Epilogues, LeaveAProductThatIsUsedElsewhere) {
  const Operands x(aligned);
  const Numbers expected = product(x.a, x.b);
  const auto multiplied = [&] { return matmul(stored(x.a), stored(x.b)); };

  const Array output = multiplied(), beside = 2 * output + stored(x.c);
  eval(output, beside);
  EXPECT_TRUE(agrees(output, float32, expected));
  EXPECT_TRUE(agrees(beside, float32, 2.0 * expected + x.c));

  const Array held = multiplied();
  EXPECT_TRUE(agrees(2 * held + stored(x.c), float32, 2.0 * expected + x.c));
  EXPECT_TRUE(agrees(held, float32, expected));

  Array twice = multiplied();
  twice = 2 * twice + twice;
  EXPECT_TRUE(agrees(twice, float32, 3.0 * expected));
}

TEST_P(Epilogues, ReadOperandsThatTheSameEvalWrites) {
  const auto with_first_row = [](Numbers a, double value) {
    std::fill_n(a.values.begin(), a.shape[1], value);
    return a;
  };
  for (const bool writes_first : {false, true}) {
    SCOPED_TRACE(writes_first ? "written, then read" : "read, then written");
    const Operands x(aligned);
    const Numbers new_a = with_first_row(x.a, 3), new_c = with_first_row(x.c, 5);
    Array a = stored(x.a), c = stored(x.c), y;
    if (!writes_first) y = 2 * matmul(a, stored(x.b)) + c;
    a.at(0, _) = 3;
    c.at(0, _) = 5;
    if (writes_first) y = 2 * matmul(a, stored(x.b)) + c;
    eval(a, c, y);
    EXPECT_TRUE(agrees(
        y, float32, 2.0 * product(writes_first ? new_a : x.a, x.b) + (writes_first ? new_c : x.c)));
    EXPECT_TRUE(agrees(a, float32, new_a));
    EXPECT_TRUE(agrees(c, float32, new_c));
  }
}

// The sum may take the addend's memory only if the product does not read it.
TEST_P(Epilogues, AccumulateIntoAnOperand) {
  const Operands x({96, 96, 96});
  Array a = stored(x.a), c = stored(x.c);
  c += matmul(a, stored(x.b));
  EXPECT_TRUE(agrees(c, float32, product(x.a, x.b) + x.c));
  a += matmul(a, stored(x.b));
  EXPECT_TRUE(agrees(a, float32, product(x.a, x.b) + x.a));
}

}  // namespace
}  // namespace sinter::testing
