// Checks of solutions and factors, which are multiplied out again by plain loops.
#pragma once

#include "tests/support/matrices.hpp"

namespace sinter::testing {

/// The dtypes that the libraries compute in.
inline constexpr DType inexact_dtypes[] = {float32, float64, complex64, complex128};

/// The elements of an array.
Numbers numbers_of(const Array& a);

/// Pseudo-random square matrices that are far from singular, but need their rows exchanged.
Numbers regular_matrices(const Shape& shape, DType dtype);

/// Pseudo-random Hermitian matrices that are positive definite.
Numbers definite_matrices(const Shape& shape, DType dtype);

/// `a` with `value` wherever `is_chosen(row, column)`.
Numbers overwritten(Numbers a, Number value,
                    const std::function<bool(std::int64_t, std::int64_t)>& is_chosen);

/// Whether the two agree but for the rounding of work in `dtype` on matrices with such a `side`.
::testing::AssertionResult is_near(const Numbers& actual, const Numbers& expected, DType dtype,
                                   std::int64_t side);

// Each of these runs the functions of its name, and checks all that defines their results.

void expect_solution(const Numbers& a, const Numbers& b, DType dtype,
                     Placement placement = Placement::dense);
void expect_triangular_solution(const Numbers& a, const Numbers& b, DType dtype,
                                linalg::TriangularOptions options,
                                Placement placement = Placement::dense);
void expect_lu(const Numbers& a, DType dtype, Placement placement = Placement::dense);
void expect_cholesky(const Numbers& a, DType dtype, Placement placement = Placement::dense);
void expect_qr(const Numbers& a, DType dtype, linalg::QrMode mode,
               Placement placement = Placement::dense);
void expect_svd(const Numbers& a, DType dtype, linalg::SvdOptions options,
                Placement placement = Placement::dense);
void expect_eigh(const Numbers& a, DType dtype, Placement placement = Placement::dense);
void expect_eig(const Numbers& a, DType dtype, Placement placement = Placement::dense);

}  // namespace sinter::testing
