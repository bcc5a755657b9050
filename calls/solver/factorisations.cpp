#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/reduction.hpp>

#include "calls/solver/derivatives.hpp"
#include "calls/solver/stack.hpp"
#include "graph/composite.hpp"
#include "ops/core/require.hpp"

namespace sinter::linalg {
namespace {

using namespace graph;
using namespace indexing;
using calls::Solver;
using calls::solver_results;
using calls::Stack;
using Method = Solver::Method;

enum class Vectors : std::uint8_t { none, reduced, all };

Array lower_triangle_of(const Array& a, HermitianOptions options) {
  return options.upper ? ops::adjoint(a) : a;
}

// The results of a method that iterates, without its `info`. The libraries need not end on numbers
// that are not finite, and so never see one.
std::vector<Array> converged(Method method, const Array& a, Vectors vectors) {
  const Array is_finite = isfinite(a);
  std::vector results = solver_results(Solver(method, vectors == Vectors::none ? 0 : a.shape(1)),
                                       {matrix_transpose(where(is_finite, a, 0))});
  const Array has_answer = all(is_finite) && !any(results.back());
  results.pop_back();
  for (Array& result : results) {
    result = ops::require_of_matrices(
        has_answer, "a matrix holds NaN or an infinity, or its iteration does not converge",
        result);
  }
  return results;
}

// Only squares are iterated on. Any other matrix is first brought to one by QR.
SvdResult singular_parts(const Array& a, Vectors vectors) {
  const auto [m, n] = std::pair(a.shape(1), a.shape(2));
  if (m < n) {
    const auto [u, s, vh] = singular_parts(matrix_transpose(a), vectors);
    return {matrix_transpose(vh), s, matrix_transpose(u)};
  }
  if (m == n) {
    const std::vector results = converged(Method::svd, a, vectors);
    return {matrix_transpose(results[1]), results[0], matrix_transpose(results[2])};
  }
  constexpr QrMode modes[] = {QrMode::r, QrMode::reduced, QrMode::complete};
  const auto [q, r] = qr(a, {modes[static_cast<std::size_t>(vectors)]});
  SvdResult parts = singular_parts(r(_, Slice(0, n)), vectors);
  if (vectors != Vectors::none) parts.u = matmul(q(ellipsis, Slice(0, n)), parts.u);
  if (vectors == Vectors::all) parts.u = concatenate({parts.u, q(ellipsis, Slice(n, _))}, -1);
  return parts;
}

SvdResult decomposed(const Array& a, Vectors vectors) {
  const auto forward = [vectors](const std::vector<Array>& in) {
    const auto [u, s, vh] = singular_parts(in[0], vectors);
    return std::vector{u, s, vh};
  };
  const auto vjp = [vectors](const Adjoint& at) -> Cotangents {
    if (vectors == Vectors::none)
      return {calls::svd_cotangent(decomposed(at.operands[0], Vectors::reduced), at)};
    const Slice first(0, at.results[1].shape(1));
    return {calls::svd_cotangent(
        {at.results[0](ellipsis, first), at.results[1], at.results[2](_, first)}, at)};
  };
  const std::vector parts = with_rule(forward, vjp, std::vector{a});
  return {parts[0], parts[1], parts[2]};
}

EigenResult hermitian_parts(const Array& a, HermitianOptions options, Vectors vectors) {
  const Stack stack(ops::squares_only(a));
  const std::vector results =
      converged(Method::eigh, tril(lower_triangle_of(stack.matrices(), options)), vectors);
  return {stack.restored(results[0]), stack.restored(matrix_transpose(results[1]))};
}

std::vector<Array> complex_pairs(const Array& a, Vectors vectors) {
  const std::vector results = converged(Method::eig, a, vectors);
  Array values = results[0](_, 0), columns = matrix_transpose(results[1]);
  if (!is_complex(a.dtype())) {
    values = make_complex(values, results[0](_, 1));
    // Of a conjugate pair, the value above the real axis comes first.
    const Array height = expand_dims(imag(values), 1);
    if (vectors != Vectors::none) {
      columns =
          make_complex(where(height < 0, roll(columns, 1, -1), columns),
                       where(height > 0, roll(columns, -1, -1), where(height < 0, -columns, 0)));
    }
  }
  return {values, columns};
}

EigenResult eigen_parts(const Array& a, Vectors vectors) {
  const Stack stack(ops::squares_only(a));
  const auto forward = [vectors](const std::vector<Array>& in) {
    return complex_pairs(in[0], vectors);
  };
  const auto vjp = [vectors](const Adjoint& at) -> Cotangents {
    const EigenResult parts = vectors == Vectors::none ? eigen_parts(at.operands[0], Vectors::all)
                                                       : EigenResult{at.results[0], at.results[1]};
    return {calls::eig_cotangent(parts, at.cotangents)};
  };
  const std::vector parts = with_rule(forward, vjp, std::vector{stack.matrices()});
  return {stack.restored(parts[0]), stack.restored(parts[1])};
}

}  // namespace

Array cholesky(const Array& a, HermitianOptions options) {
  const ApiScope scope("cholesky");
  const Stack stack(ops::squares_only(a));
  const std::vector results = solver_results(
      Solver(Method::cholesky), {matrix_transpose(lower_triangle_of(stack.matrices(), options))});
  // Not every library counts a NaN as a failure.
  const Array is_definite =
      all(expand_dims(results[1], 1) == 0 && real(diagonal(results[0], 0, 1, 2)) > 0);
  const Array factor = options.upper ? triu(conj(results[0])) : tril(matrix_transpose(results[0]));
  return stack.restored(
      ops::require_of_matrices(is_definite, "a matrix is not positive definite", factor));
}

QrResult qr(const Array& a, QrOptions options) {
  const ApiScope scope("qr");
  const Stack stack(a);
  const std::int64_t m = a.shape(-2);
  const std::int64_t rows = options.mode == QrMode::complete ? m : std::min(m, a.shape(-1));
  const std::vector results =
      solver_results(Solver(Method::qr, options.mode == QrMode::r ? 0 : rows),
                     {matrix_transpose(stack.matrices())});
  const Array q = matrix_transpose(results[1]);
  return {stack.restored(a.size() > 0 ? q : ops::identity(q.shape(), q.dtype(), q.device())),
          stack.restored(triu(matrix_transpose(results[0])(_, Slice(0, rows))))};
}

SvdResult svd(const Array& a, SvdOptions options) {
  const ApiScope scope("svd");
  const Stack stack(a);
  const auto [u, s, vh] =
      decomposed(stack.matrices(), options.full_matrices ? Vectors::all : Vectors::reduced);
  return {stack.restored(u), stack.restored(s), stack.restored(vh)};
}

Array svdvals(const Array& a) {
  const ApiScope scope("svdvals");
  const Stack stack(a);
  return stack.restored(decomposed(stack.matrices(), Vectors::none).s);
}

EigenResult eigh(const Array& a, HermitianOptions options) {
  const ApiScope scope("eigh");
  return hermitian_parts(a, options, Vectors::all);
}

Array eigvalsh(const Array& a, HermitianOptions options) {
  const ApiScope scope("eigvalsh");
  return hermitian_parts(a, options, Vectors::none).values;
}

EigenResult eig(const Array& a) {
  const ApiScope scope("eig");
  return eigen_parts(a, Vectors::all);
}

Array eigvals(const Array& a) {
  const ApiScope scope("eigvals");
  return eigen_parts(a, Vectors::none).values;
}

}  // namespace sinter::linalg
