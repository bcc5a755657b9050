// Linear systems and factorisations. The last two axes of an array are a matrix, and any before
// them are a batch. Integers count as float64. A matrix that has no answer throws `LinAlgError`
// when the result, or anything computed from it, is read.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter::linalg {

/// The `x` for which `matmul(a, x)` is `b`. A 1-d `b` is a vector; any other is matrices, whose
/// batch broadcasts with that of `a`.
Array solve(const Array& a, const Array& b);

/// Options of `solve_triangular`.
struct TriangularOptions {
  bool lower = false;          ///< Read the lower triangle of `a`, and not the upper.
  bool unit_diagonal = false;  ///< Take its diagonal to be ones.
};

/// `solve` for a triangular `a`.
Array solve_triangular(const Array& a, const Array& b, TriangularOptions options = {});

/// Solves `lower[i] * x[i - 1] + diagonal[i] * x[i] + upper[i] * x[i + 1] = b[i]` along `axis`. All
/// four have one shape. The first of `lower` and the last of `upper` are ignored.
Array solve_tridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                        const Array& b, std::int64_t axis = -1);

/// The inverse.
Array inv(const Array& a);

/// The determinant, which is 0 for a singular matrix.
Array det(const Array& a);

/// The determinant is `sign * exp(logabsdet)`.
struct SlogdetResult {
  Array sign;  ///< Of magnitude 1, or 0 for a singular matrix.
  Array logabsdet;
};

/// The determinant in a form that cannot overflow.
SlogdetResult slogdet(const Array& a);

/// `a` is `p × l × u`.
struct LuResult {
  Array p;  ///< A permutation matrix.
  Array l;  ///< Lower triangular, with ones on its diagonal.
  Array u;  ///< Upper triangular.
};

/// Gaussian elimination with partial pivoting, of any matrix.
LuResult lu(const Array& a);

/// The same factors without their zeros and ones.
struct LuFactors {
  Array lu;           ///< `l` below the diagonal, and `u` on and above it.
  Array permutation;  ///< int32. The row of `a` that each row of `l × u` equals.
};

/// Factorises a matrix for `lu_solve`.
LuFactors lu_factor(const Array& a);

/// `solve` for a matrix that has been factorised, which takes far less time.
Array lu_solve(const LuFactors& factors, const Array& b);

/// Options of the functions that read one triangle of a symmetric or Hermitian matrix.
struct HermitianOptions {
  bool upper = false;  ///< Read the upper triangle, and not the lower.
};

/// The lower triangular `l` for which `l × lᴴ` is the positive definite `a`; with `upper`, `lᴴ`.
Array cholesky(const Array& a, HermitianOptions options = {});

/// `solve` for the matrix whose `cholesky`, with the same options, is `factor`.
Array cho_solve(const Array& factor, const Array& b, HermitianOptions options = {});

/// The shapes that `qr` gives for `(m, n)`, where `k` is the less of the two.
enum class QrMode : std::uint8_t {
  reduced,   ///< `(m, k)` and `(k, n)`.
  complete,  ///< `(m, m)` and `(m, n)`.
  r,         ///< `(m, 0)` and `(k, n)`, which spares computing `q`.
};

/// Options of `qr`.
struct QrOptions {
  QrMode mode = QrMode::reduced;
};

/// `a` is `q × r`.
struct QrResult {
  Array q;  ///< Its columns are orthonormal.
  Array r;  ///< Upper triangular.
};

/// The QR factorisation, by Householder reflections.
QrResult qr(const Array& a, QrOptions options = {});

/// Options of `svd`.
struct SvdOptions {
  bool full_matrices =
      true;  ///< `u` and `vh` are square. If not, they have a vector for each of `s`.
};

/// `a` is `u × diag(s) × vh`.
struct SvdResult {
  Array u;
  Array s;  ///< Real, from the largest down.
  Array vh;
};

/// The singular value decomposition.
SvdResult svd(const Array& a, SvdOptions options = {});

/// The singular values alone.
Array svdvals(const Array& a);

/// Eigenvalues, and for each a column of `vectors` that has length 1.
struct EigenResult {
  Array values;
  Array vectors;
};

/// The real eigenvalues of a symmetric or Hermitian matrix from the least up, and its eigenvectors.
EigenResult eigh(const Array& a, HermitianOptions options = {});

/// Those eigenvalues alone.
Array eigvalsh(const Array& a, HermitianOptions options = {});

/// The eigenvalues of any square matrix in no set order, and its eigenvectors. Both are complex.
EigenResult eig(const Array& a);

/// Those eigenvalues alone.
Array eigvals(const Array& a);

/// Options of `lstsq`.
struct LstsqOptions {
  /// Singular values up to this share of the largest count as 0. By default it is float64's `eps`
  /// times the longer side, and a negative one means that `eps`.
  std::optional<double> rcond = {};
};

/// What `lstsq` finds.
struct LstsqResult {
  Array solution;
  Array residuals;  ///< The sum of squared errors, for each right-hand side.
  Array rank;       ///< Of `a`, as int64.
  Array s;          ///< The singular values of `a`.
};

/// The shortest `x` that brings `matmul(a, x)` nearest to `b`, which is as in `solve`.
LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});

/// Which singular values count as 0: those up to the greater of the two bounds.
struct RankOptions {
  /// A bound in itself. Each is a number, or an array with one for each matrix of a batch.
  std::optional<Operand> tol = {};
  /// A share of the largest. With neither, it allows for rounding.
  std::optional<Operand> rtol = {};
};

/// The Moore-Penrose pseudo-inverse. The default `rtol` is float64's `eps` times the longer side,
/// and at least the dtype's `eps` times the square root of the shorter side.
Array pinv(const Array& a, const RankOptions& options = {});

/// How many singular values do not count as 0, as int64. The default `rtol` is the dtype's `eps`
/// times the longer side.
Array matrix_rank(const Array& a, const RankOptions& options = {});

/// Options of `cond`.
struct CondOptions {
  double ord = 2;  ///< The order of the `norm`: ±1, ±2 or ±infinity.
};

/// The condition number, which is infinite for a singular matrix.
Array cond(const Array& a, CondOptions options = {});

/// The product of `n` copies of `a`, or of its inverse if `n` is negative, by squaring.
/// Integers stay integers unless `n` is negative.
Array matrix_power(const Array& a, std::int64_t n);

/// The matrix exponential, by a Padé approximant and as many squarings as each matrix needs.
Array expm(const Array& a);

}  // namespace sinter::linalg
#pragma GCC visibility pop
