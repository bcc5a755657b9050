// A vector that completes a basis, or the phase of a complex one, could as well be another. The
// rules are right for any function that does not depend on that choice.
#include "calls/solver/derivatives.hpp"

#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/order.hpp>
#include <sinter/reduction.hpp>

#include "calls/solver/stack.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {
namespace {

using indexing::_;
using indexing::ellipsis;
using ops::adjoint;

Array on_diagonal(const Array& like) { return ops::identity(like.shape(), bool_, like.device()); }

Array as_row(const Array& vectors) { return expand_dims(vectors, 1); }
Array as_column(const Array& vectors) { return expand_dims(vectors, 2); }

Array skewed(const Array& a) { return a - adjoint(a); }

// Off the diagonal, `a[i, j] / (values[j] - values[i])`.
Array over_gaps(const Array& a, const Array& values) {
  return where(on_diagonal(a), 0, ops::chain(a, 1 / (as_row(values) - as_column(values))));
}

// The vector of a value that repeats has no derivative. The terms of the rules would then be 0 over
// 0, which must not pass for 0 unless the vector is unused.
Array unless_repeated(const Array& g, const Array& values) {
  const Array repeats = sum(as_row(values) == as_column(values), 1, {.keepdims = true}) > 1;
  return ops::chain(g, where(repeats, ops::not_a_number, ones_like(as_row(values))));
}

Array with_diagonal(const Array& a, const std::optional<Array>& values) {
  return values ? where(on_diagonal(a), as_row(*values), a) : a;
}

// The cotangent of the lower triangle that a Hermitian matrix is read from.
Array of_lower_triangle(const Array& g) {
  return where(on_diagonal(g), real(g), tril(g + adjoint(g)));
}

// The inverse of a triangle, to be applied as its adjoint.
struct Triangle {
  Array matrices;
  bool is_lower, has_unit_diagonal = false;

  Array divide_left(const Array& b) const { return solved(adjoint(matrices), !is_lower, b); }
  Array divide_right(const Array& b) const {
    return adjoint(solved(matrices, is_lower, adjoint(b)));
  }

 private:
  Array solved(const Array& a, bool lower, const Array& b) const {
    Solver call(Solver::Method::triangular);
    call.is_lower = lower;
    call.has_unit_diagonal = has_unit_diagonal;
    return solver_results(call, {a, b})[0];
  }
};

Cotangents triangular_cotangents(const Solver& call, const Adjoint& at) {
  const Array gb =
      Triangle{at.operands[0], call.is_lower, call.has_unit_diagonal}.divide_left(at.cotangent());
  const Array whole = -matmul(gb, adjoint(at.results[0]));
  const std::int64_t gap = call.has_unit_diagonal ? 1 : 0;
  return {call.is_lower ? tril(whole, -gap) : triu(whole, gap), gb};
}

Array lu_cotangent(const Array& packed, const Array& permutation, const Array& g) {
  const std::int64_t k = std::min(packed.shape(1), packed.shape(2));
  const Slice first(0, k), rest(k, _);
  const Array square = packed(_, first, first);
  const Triangle lower{square, true, true}, upper{square, false};
  const Array below = upper.divide_right(g(_, rest, first)),
              beside = lower.divide_left(g(_, first, rest));
  const Array gl = tril(g(_, first, first) - matmul(beside, adjoint(packed(_, first, rest))), -1);
  const Array gu = triu(g(_, first, first) - matmul(adjoint(packed(_, rest, first)), below));
  const Array inner = tril(gl + matmul(adjoint(tril(square, -1)), gl), -1) +
                      triu(matmul(gu, adjoint(triu(square))));
  const Array corner = upper.divide_right(lower.divide_left(inner));
  const Array whole =
      packed.shape(1) > k ? concatenate({corner, below}, 1) : concatenate({corner, beside}, 2);
  return take_along_axis(whole, as_column(argsort(permutation, 1)), 1);
}

Array cholesky_cotangent(const Array& factor, const Array& g) {
  const Triangle lower{factor, true};
  const Array inner = tril(matmul(adjoint(tril(factor)), tril(g)));
  const Array halved = where(on_diagonal(inner), 0.5 * inner, inner);
  return of_lower_triangle(lower.divide_left(adjoint(lower.divide_left(halved))));
}

// The cotangent of the first `k` of some orthonormal columns, to which the rest stay at right
// angles.
Array of_leading(const Array& columns, const Array& g, std::int64_t k) {
  if (columns.shape(2) == k) return g;
  const Slice first(0, k), rest(k, _);
  return g(ellipsis, first) - matmul(columns(ellipsis, rest),
                                     matmul(adjoint(g(ellipsis, rest)), columns(ellipsis, first)));
}

Array qr_cotangent(const Array& a, const Array& q, const Array& r, Array gq, const Array& gr) {
  const std::int64_t k = q.shape(2);
  const Slice first(0, k), rest(k, _);
  if (a.shape(2) > k) gq = gq + matmul(a(ellipsis, rest), adjoint(gr(ellipsis, rest)));
  const Array square = r(ellipsis, first);
  const Array inner = triu(matmul(gr(ellipsis, first), adjoint(square)) - matmul(adjoint(q), gq));
  const Array mirrored = where(on_diagonal(inner), real(inner), inner + adjoint(inner));
  const Array leading = Triangle{square, false}.divide_right(gq + matmul(q, mirrored));
  return a.shape(2) > k ? concatenate({leading, matmul(q, gr(ellipsis, rest))}, 2) : leading;
}

Array qr_cotangent(const Solver& call, const Adjoint& at) {
  const Array a = matrix_transpose(at.operands[0]);
  const std::int64_t k = std::min(a.shape(1), a.shape(2));
  const Array columns = matrix_transpose(
      call.vectors > 0 ? at.results[1] : solver_results(Solver(call.method, k), at.operands)[1]);
  const Array q = columns(ellipsis, Slice(0, k));
  const auto upper = [&](const Array& transposed) {
    return triu(matrix_transpose(transposed)(_, Slice(0, k)));
  };
  const Array gq =
      at.cotangents[1] ? of_leading(columns, matrix_transpose(at.cotangent(1)), k) : zeros_like(q);
  return qr_cotangent(a, q, upper(at.results[0]), gq, upper(at.cotangent(0)));
}

Array eigh_cotangent(const Solver& call, const Adjoint& at) {
  const std::int64_t n = at.operands[0].shape(1);
  const Array v = matrix_transpose(
      call.vectors > 0 ? at.results[1] : solver_results(Solver(call.method, n), at.operands)[1]);
  Array left = v * as_row(at.cotangent(0));
  if (at.cotangents[1])
    left += matmul(
        v,
        over_gaps(0.5 * skewed(matmul(adjoint(v), unless_repeated(matrix_transpose(at.cotangent(1)),
                                                                  at.results[0]))),
                  at.results[0]));
  return of_lower_triangle(matmul(left, adjoint(v)));
}

// What of `g` lies outside the span of `u`, over the singular values.
Array outside(const Array& u, const Array& g, const Array& s) {
  return ops::chain(g - matmul(u, matmul(adjoint(u), g)), 1 / as_row(s));
}

}  // namespace

std::optional<Cotangents> Solver::vjp(const Adjoint& at) const {
  const auto transposed = [](const Array& a) { return Cotangents{matrix_transpose(a)}; };
  const Array &result = at.results[0], g = at.cotangent();
  switch (method) {
    case Method::solve: {
      const Array gb = solver_results(*this, {adjoint(at.operands[0]), g})[0];
      return Cotangents{-matmul(gb, adjoint(result)), gb};
    }
    case Method::triangular: return triangular_cotangents(*this, at);
    case Method::lu:
      return transposed(lu_cotangent(matrix_transpose(result), at.results[2], matrix_transpose(g)));
    case Method::cholesky:
      return transposed(cholesky_cotangent(matrix_transpose(result), matrix_transpose(g)));
    case Method::qr: return transposed(qr_cotangent(*this, at));
    case Method::eigh: return transposed(eigh_cotangent(*this, at));
    case Method::svd:
    case Method::eig: break;
  }
  graph::refuse_derivative("it is only ever part of a function that has its own rule");
}

std::optional<std::vector<Array>> Solver::vmap(const std::vector<Array>& operands,
                                               const std::vector<bool>& is_mapped) const {
  return ops::with_longer_batch(std::make_shared<Solver>(*this), operands, is_mapped);
}

Array svd_cotangent(const linalg::SvdResult& parts, const Adjoint& all) {
  const auto& [u, s, vh] = parts;
  Array of_values = matmul(u * as_row(all.cotangent(1)), vh);
  if (!all.cotangents[0] && !all.cotangents[2]) return of_values;
  const std::int64_t k = s.shape(1);
  const Array v = adjoint(vh),
              gu = unless_repeated(of_leading(all.results[0], all.cotangent(0), k), s);
  const Array gv =
      unless_repeated(of_leading(adjoint(all.results[2]), adjoint(all.cotangent(2)), k), s);
  const Array left = skewed(matmul(adjoint(u), gu)), right = skewed(matmul(vh, gv));
  // A difference of squares would overflow or underflow where the values do not.
  const Array turn =
      ops::chain(left * as_row(s) + as_column(s) * right, 1 / (as_row(s) + as_column(s)));
  const Array inner =
      where(on_diagonal(turn), ops::chain(left - right, 0.25 / as_row(s)), over_gaps(turn, s));
  Array total =
      matmul(u, matmul(inner + where(on_diagonal(inner), as_row(all.cotangent(1)), 0), vh));
  if (u.shape(1) > k) total += matmul(outside(u, gu, s), vh);
  if (v.shape(1) > k) total += matmul(u, adjoint(outside(v, gv, s)));
  return total;
}

Array eig_cotangent(const linalg::EigenResult& parts, const Cotangents& given) {
  const auto& [values, v] = parts;
  Array inner = zeros_like(v);
  if (const std::optional<Array>& gv = given[1]) {
    // Each vector keeps its length.
    const Array along = real(vecdot(v, *gv, 1));
    inner = over_gaps(matmul(adjoint(v), unless_repeated(*gv, values) - v * as_row(along)),
                      conj(values));
  }
  return solver_results(Solver(Solver::Method::solve),
                        {adjoint(v), matmul(with_diagonal(inner, given[0]), adjoint(v))})[0];
}

}  // namespace sinter::calls
