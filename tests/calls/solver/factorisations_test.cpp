// Factors, multiplied out again. The sizes reach each routine on a GPU.
#include <thread>

#include <gmock/gmock.h>
#include <omp.h>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/residuals.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using namespace linalg;
using enum Placement;

SINTER_DEVICE_SUITE(Factorisations);

const std::vector<Shape> squares{{1, 1}, {70, 3, 3},  {2, 5, 5},   {2, 8, 8},
                                 {9, 9}, {4, 20, 20}, {3, 33, 33}, {70, 70}};
const std::vector<Shape> oblongs{{4, 1},     {1, 4},      {9, 3, 2}, {9, 2, 4},
                                 {6, 40, 5}, {2, 11, 35}, {90, 60}};

TEST_P(Factorisations, Cholesky) {
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : squares) expect_cholesky(definite_matrices(shape, dtype), dtype);
  }
  const Array a = array({{Number(4), Number(2, 2)}, {Number(99), Number(11)}});
  EXPECT_TRUE(agrees(cholesky(a, {.upper = true}), complex128, {{2, 2}, {2, {1, 1}, 0, 3}}));
}

TEST_P(Factorisations, Qr) {
  for (int turn = 0; const DType dtype : inexact_dtypes) {
    for (const auto& shapes : {squares, oblongs}) {
      for (const Shape& shape : shapes)
        expect_qr(random_numbers(shape, dtype), dtype, QrMode(++turn % 4 % 3));
    }
  }
  // NumPy's signs.
  EXPECT_TRUE(agrees(qr(array({{3, 5}, {4, 0}})).r, float64, {{2, 2}, {-5, -3, 0, -4}}, {1e-15}));
}

TEST_P(Factorisations, Svd) {
  for (int turn = 0; const DType dtype : inexact_dtypes) {
    for (const auto& shapes : {squares, oblongs}) {
      for (const Shape& shape : shapes)
        expect_svd(random_numbers(shape, dtype), dtype, {++turn % 2 == 0});
    }
  }
}

TEST_P(Factorisations, Eigh) {
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : squares)
      expect_eigh(definite_matrices(shape, dtype) + -2 * definite_matrices(shape, dtype), dtype);
  }
  EXPECT_TRUE(agrees(eigvalsh(array({{0, 1}, {1, 0}})), float64, {{2}, {-1, 1}}, {1e-15}));
}

TEST_P(Factorisations, Eig) {
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : std::vector<Shape>{{1, 1}, {30, 3, 3}, {2, 20, 20}})
      expect_eig(random_numbers(shape, dtype), dtype);
  }
  for (const DType dtype : {float64, complex64})
    expect_eig(random_numbers({130, 130}, dtype), dtype);
  EXPECT_TRUE(agrees(eigvals(array({{0, -1}, {1, 0}})), complex128, {{2}, {{0, 1}, {0, -1}}}));
}

TEST_P(Factorisations, TakeViews) {
  for (const Placement placement : {column_major, sliced, shifted, flipped, pending}) {
    for (const int n : {3, 10}) {
      const Numbers a = random_numbers({2, n, n}), h = definite_matrices({2, n, n}, float32);
      expect_cholesky(h, float32, placement);
      expect_eigh(h, float32, placement);
      expect_qr(a, float32, QrMode::reduced, placement);
      expect_svd(a, float32, {}, placement);
      expect_eig(a, float32, placement);
    }
  }
}

TEST_P(Factorisations, TakeDeficientAndExtremeMatrices) {
  for (const int n : {3, 12, 40}) {
    const Numbers flat =
        overwritten(random_numbers({2, n, n}), 1, [](auto... /*place*/) { return true; });
    const Numbers h = definite_matrices({2, n, n}, float32);
    for (const Numbers& a : {flat, 0 * flat, 0x1p100 * h, 0x1p-100 * h}) {
      SCOPED_TRACE(largest(a));
      expect_qr(a, float32, QrMode::reduced);
      expect_svd(a, float32, {});
      expect_eigh(a, float32);
    }
  }
}

TEST_P(Factorisations, TakeEmptyMatricesAndHalfTypes) {
  for (const Shape& shape : std::vector<Shape>{{0, 3, 3}, {2, 0, 0}, {3, 0}, {0, 3}}) {
    expect_qr({shape, {}}, float64, QrMode::complete);
    expect_svd({shape, {}}, float64, {});
  }
  EXPECT_EQ(eigh(ones({2, 0, 0})).values.shape(), Shape(2, 0));
  EXPECT_EQ(eig(ones({0, 2, 2})).vectors.shape(), Shape(0, 2, 2));
  EXPECT_EQ(cholesky(ones({0, 0})).shape(), Shape(0, 0));
  EXPECT_TRUE(agrees(svdvals(array({{3, 0}, {0, -4}}, float16)), float16, {{2}, {4, 3}}));
}

TEST_P(Factorisations, RefuseWhatIsNotFiniteWhenRead) {
  for (const int n : {2, 12, 140}) {
    Array a = eye(n);
    a.at(1, 0) = n == 12 ? NAN : INFINITY;
    EXPECT_ERROR(svd(a).vh(1).to_bytes(), LinAlgError, "svd", "NaN or an infinity");
    EXPECT_ERROR(svdvals(vstack({a, a})).to_bytes(), LinAlgError, "svdvals", "NaN or an infinity");
    EXPECT_ERROR(eigvalsh(a).to_bytes(), LinAlgError, "eigvalsh", "NaN or an infinity");
    EXPECT_ERROR(eig(a).vectors.to_bytes(), LinAlgError, "eig", "NaN or an infinity");
  }
}

TEST_P(Factorisations, GiveTheSameBitsOnAnyThreads) {
  const Array a = stored(random_numbers({3, 150, 150}), float32);
  const auto bits = [&](int threads) {
    std::vector<std::byte> bytes;
    std::thread([&] {
      omp_set_num_threads(threads);
      bytes = stack({inv(a), svd(a).u, qr(a).q, eigh(a).vectors}).to_bytes();
    }).join();
    return bytes;
  };
  EXPECT_EQ(bits(1), bits(3));
}

TEST(FactorisationPlans, NeverLoopOverABatchOfSmallMatrices) {
  for (const Shape& shape :
       std::vector<Shape>{{5000, 3, 3}, {5000, 8, 8}, {5000, 30, 30}, {5000, 40, 3}}) {
    const Array a = ones(shape);
    Arrays results{lu(a).u, qr(a).q, svd(a).u, pinv(a)};
    if (shape[1] == shape[2])
      results.insert(results.end(), {inv(a), cholesky(a), eigh(a).vectors, eig(a).vectors});
    EXPECT_THAT(plan(results, {}, Target::cuda(90)).explain(),
                ::testing::Not(::testing::HasSubstr("one at a time")));
  }
}

}  // namespace
}  // namespace sinter::testing
