// Solves, inverses and determinants. The sizes reach each routine on a GPU.
#include <gmock/gmock.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/residuals.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using namespace linalg;
using enum Placement;

SINTER_DEVICE_SUITE(Systems);

const std::vector<Shape> squares{{1, 1},      {70, 3, 3}, {2, 8, 8},    {9, 9},
                                 {5, 20, 20}, {70, 70},   {2, 130, 130}};

Shape with_columns(Shape shape, int count) {
  shape[shape.size() - 1] = count;
  return shape;
}

TEST_P(Systems, AreSolvedAtEverySize) {
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : squares) {
      for (const int count : {1, 3})
        expect_solution(regular_matrices(shape, dtype),
                        random_numbers(with_columns(shape, count), dtype), dtype);
    }
  }
  expect_solution(regular_matrices({12, 12}, float64), random_numbers({12, 600}), float64);
}

TEST_P(Systems, TakeViewsAndBroadcast) {
  for (const int n : {4, 12}) {
    for (const Placement placement : {column_major, sliced, shifted, flipped, pending})
      expect_solution(regular_matrices({3, n, n}, float32), random_numbers({3, n, 2}), float32,
                      placement);
    expect_solution(regular_matrices({n, n}, float64), random_numbers({2, 3, n, 2}), float64);
    expect_solution(regular_matrices({2, 1, n, n}, float64), random_numbers({3, n, 1}), float64);
    expect_solution(regular_matrices({3, n, n}, float64), random_numbers({n, 2}), float64);
  }
}

TEST_P(Systems, TakeVectorsAndEveryDType) {
  const Array a = array({{0, 2}, {4, 1}});
  EXPECT_TRUE(agrees(solve(a, array({2, 9})), float64, {{2}, {2, 1}}));
  EXPECT_TRUE(agrees(solve(stack({a, 2 * a}), array({2, 9})), float64, {{2, 2}, {2, 1, 1, 0.5}}));
  EXPECT_TRUE(agrees(solve(a.astype(float16), array({2, 9}, float16)), float16, {{2}, {2, 1}}));
  EXPECT_TRUE(agrees(inv(a.astype(bfloat16)), bfloat16, {{2, 2}, {-0.125, 0.25, 0.5, 0}}));
  EXPECT_TRUE(agrees(solve(a.astype(float32), make_complex(0.F, array({2.F, 9.F}))), complex64,
                     {{2}, {{0, 2}, {0, 1}}}));
  EXPECT_EQ(solve(ones({0, 3, 3}), ones({3})).shape(), Shape(0, 3));
  EXPECT_EQ(inv(ones({2, 0, 0})).shape(), Shape(2, 0, 0));
}

TEST_P(Systems, ThatAreTriangularReadOneTriangle) {
  for (int turn = 0; const Shape& shape : squares) {
    for (const Placement placement : {dense, column_major, sliced}) {
      for (const int count : {1, 3}) {
        const DType dtype = inexact_dtypes[++turn % 7 % 4];
        // Small numbers beside the diagonal keep it well conditioned even if that is ones.
        const Numbers a = 1.0 / 4096 * definite_matrices(shape, dtype),
                      b = random_numbers(with_columns(shape, count), dtype);
        for (const bool lower : {false, true})
          expect_triangular_solution(a, b, dtype, {lower, turn % 3 == 0}, placement);
      }
    }
  }
}

TEST_P(Systems, HaveLuFactorsOfAnyShape) {
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : squares) expect_lu(random_numbers(shape, dtype), dtype);
    for (const Shape& shape :
         std::vector<Shape>{{3, 2, 5}, {3, 5, 2}, {2, 20, 11}, {70, 9}, {2, 9, 70}})
      expect_lu(random_numbers(shape, dtype), dtype);
  }
  for (const int n : {4, 12, 40, 70}) {
    const auto is_gap = [](auto /*row*/, auto column) { return column == 0 || column == 2; };
    for (const int batch : {1, 3})
      expect_lu(overwritten(random_numbers({batch, n, n}), 0, is_gap), float64, column_major);
  }
  EXPECT_TRUE(agrees(lu(ones({2, 0})).p, float64, {{2, 2}, {1, 0, 0, 1}}));
}

TEST_P(Systems, ReuseTheirFactors) {
  for (const int n : {3, 20}) {
    const Numbers a = regular_matrices({2, n, n}, complex128),
                  h = definite_matrices({2, n, n}, complex128);
    const Numbers b = random_numbers({3, 2, n, 2}, complex128);
    const Array sides = stored(b, complex128);
    EXPECT_TRUE(is_near(product(a, numbers_of(lu_solve(lu_factor(stored(a, complex128)), sides))),
                        b, complex128, n));
    for (const bool upper : {false, true}) {
      const Array x = cho_solve(cholesky(stored(h, complex128), {upper}), sides, {upper});
      EXPECT_TRUE(is_near(product(h, numbers_of(x)), b, complex128, n));
    }
  }
  EXPECT_THROW(lu_solve({eye(2), array({0, 2})}, ones({2})).to_bytes(), IndexError);
}

TEST_P(Systems, HaveDeterminants) {
  const Array a = array({{0.0, 2.0, 1.0}, {4.0, 1.0, 0.0}, {2.0, 0.0, 1.0}});
  EXPECT_TRUE(agrees(det(stack({a, -a, ones({3, 3})})), float64, {{3}, {-10, 10, 0}}, {1e-15}));
  EXPECT_TRUE(agrees(det(make_complex(0, a)), complex128, {{}, {{0, 10}}}, {1e-15}));
  EXPECT_TRUE(agrees(det(ones({2, 0, 0})), float64, {{2}, {1, 1}}));
  EXPECT_TRUE(agrees(det(diag(array({1e30F, 1e30F, 1e-30F, 1e-30F}))), float32, {{}, {1}}, {1e-6}));
  for (const int n : {10, 11, 200}) {
    // Reversing the rows takes n / 2 exchanges.
    const auto [sign, logabsdet] = slogdet(stack({flip(1e10 * eye(n), 0), ones({n, n})}));
    EXPECT_TRUE(agrees(sign, float64, {{2}, {n / 2 % 2 == 0 ? 1.0 : -1.0, 0}}));
    EXPECT_NEAR(logabsdet(0).item<double>(), n * std::log(1e10), 1e-9);
    EXPECT_EQ(logabsdet(1).item<double>(), -INFINITY);
  }
}

TEST_P(Systems, ThatAreSingularThrowWhenReadAndNotBefore) {
  for (const int n : {2, 12, 150}) {
    const Array a = stack({eye(n), ones({n, n})}), b = ones({n});
    eval(a, b);
    reset_stats();
    const Array x = solve(a, b), elsewhere = sum(x(0, Slice(1, _)) + 1);
    eval(elsewhere);
    EXPECT_EQ(stats().host_waits, 0);
    EXPECT_ERROR(elsewhere.item<double>(), LinAlgError, "solve", "singular");
    EXPECT_ERROR(x.to_bytes(), LinAlgError, "solve", "singular");
    EXPECT_ERROR(inv(a)(0, 1).to_bytes(), LinAlgError, "inv", "singular");
    EXPECT_ERROR(lu_solve(lu_factor(a), b).to_bytes(), LinAlgError, "lu_solve", "singular");
    EXPECT_ERROR(solve_triangular(a - 1, b).to_bytes(), LinAlgError, "solve_triangular",
                 "singular");
    EXPECT_ERROR(cholesky(a)(0, 1).to_bytes(), LinAlgError, "cholesky", "positive definite");
    EXPECT_ERROR(cholesky(a * NAN).to_bytes(), LinAlgError, "cholesky", "positive definite");
  }
}

TEST_P(Systems, PassNanOn) {
  for (const int n : {2, 12, 40, 150}) {
    Array a = stack({eye(n), eye(n)});
    a.at(1, _, 0) = NAN;
    const Array x = solve(a, ones({n}));
    EXPECT_TRUE(array_equal(x(0), ones({n})));
    EXPECT_TRUE(std::isnan(x(1, 0).item<double>()));
    EXPECT_TRUE(std::isnan(det(a)(1).item<double>()));
  }
}

TEST_P(Systems, TakeLongBatches) {
  for (const auto& [count, n] : {std::pair(70'000, 9), {3'000, 24}}) {
    const Array scale = arange(1, count + 1, float32)(_, newaxis, newaxis),
                exchange = flip(eye(n, float32), 0);
    EXPECT_TRUE(allclose(inv(scale * exchange) * scale, exchange));
    EXPECT_TRUE(allclose(cholesky(scale * eye(n, float32)), sqrt(scale) * eye(n, float32)));
    EXPECT_TRUE(allclose(svdvals(scale * exchange), scale(_, 0)));
    EXPECT_TRUE(allclose(abs(eigvalsh(scale * exchange)), scale(_, 0)));
  }
}

TEST_P(Systems, RunInARecordedLoop) {
  for (const int n : {3, 12, 100}) {
    const Array a = 2 * flip(eye(n), 0), spd = 4 * eye(n);
    const auto step = [&](const Arrays& s) -> Arrays {
      return {solve(a * s[1], s[0]), cholesky(spd * s[1])(0, 0) / 2 * svdvals(a * s[1])(0) / 2};
    };
    const Arrays end = iterate(20, {arange(n, float64) * (1 << 20), array(1.0)}, step);
    EXPECT_TRUE(allclose(end[0], arange(n))) << n;
    const auto shrink = [](const Arrays& s) -> Arrays {
      return {s[0] - eye(s[0].shape(0)), s[1] + inv(s[0])};
    };
    EXPECT_THROW(iterate(20, {12 * eye(n), eye(n)}, shrink)[1].to_bytes(), LinAlgError) << n;
  }
}

TEST(SystemsErrors, NameTheFunctionAndTheShapes) {
  EXPECT_ERROR(solve(ones({2, 3}), ones({2})), ShapeError, "solve", "square", "(2, 3)");
  EXPECT_ERROR(solve(ones({5, 3, 3}), ones({5, 3})), ShapeError, "solve", "(5, 3)",
               "last axis of 1");
  EXPECT_ERROR(solve(ones({5, 3, 3}), ones({4, 3, 1})), ShapeError, "solve", "broadcasts");
  EXPECT_ERROR(solve(eye(1), array(1.0)), ShapeError, "solve", "()");
  EXPECT_ERROR(det(ones({3})), ShapeError, "det", "not a matrix");
  EXPECT_ERROR(lu_solve({eye(2), arange(3)}, ones({2})), ShapeError, "lu_solve", "permutation");
  EXPECT_THROW(plan({inv(ones({50'000, 50'000}))}), LimitError);
}

}  // namespace
}  // namespace sinter::testing
