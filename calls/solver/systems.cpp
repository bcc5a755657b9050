// Linear systems, and what else comes of Gaussian elimination.
#include <functional>

#include <sinter/creation.hpp>
#include <sinter/dtype_info.hpp>
#include <sinter/indexing.hpp>
#include <sinter/reduction.hpp>
#include <sinter/solvers.hpp>

#include "calls/solver/stack.hpp"
#include "ops/core/require.hpp"
#include "ops/core/rules.hpp"

namespace sinter::linalg {
namespace {

using namespace graph;
using namespace indexing;
using calls::Solver;
using calls::solver_results;
using calls::Stack;
using Method = Solver::Method;

// It is given `a` and `b` with one batch axis.
using Solution = std::function<Array(const Array& a, const Array& b)>;

// A matrix that is broadcast is factorised only once: the axes along which it repeats join the
// columns of `b`.
Array solve_by(const Solution& solution, const Array& a, const Array& b) {
  const Array sides = ops::right_hand_sides(ops::squares_only(a), b);
  const DType dtype = ops::mean_dtype(result_type(a.dtype(), b.dtype()));
  const Shape batch = broadcast(batch_of(a.shape()), batch_of(sides.shape()));
  const Shape own = broadcast(batch_of(a.shape()), filled(batch.size(), 1));
  Shape repeating, last;
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    if (own[axis] != batch[axis]) repeating.push_back(static_cast<std::int64_t>(axis));
  }
  while (last.size() < repeating.size()) last.push_back(std::ssize(last) - std::ssize(repeating));
  const auto [count, n, k] = std::tuple(element_count(own), a.shape(-1), sides.shape(-1));
  const Array wide = moveaxis(
      broadcast_to(sides.astype(compute_dtype(dtype)), extended(batch, {n, k})), repeating, last);
  const Array x = solution(
      reshape(a.astype(wide.dtype()), {count, n, n}),
      reshape(wide, {count, n, k * element_count(batch, resolve_axes(repeating, batch.size()))}));
  const Array whole = moveaxis(reshape(x, wide.shape()), last, repeating).astype(dtype);
  return b.ndim() == 1 ? squeeze(whole, -1) : whole;
}

Array unless_singular(const Array& flags, const Array& x) {
  return ops::require_of_matrices(!any(flags), "a matrix is singular", x);
}

struct Elimination {
  Array packed, exchanges, permutation;
};

Elimination eliminated(const Array& a) {
  const auto [m, n] = std::pair(a.shape(1), a.shape(2));
  if (a.size() == 0) {
    const Array rows =
        broadcast_to(ops::positions_up_to(m, a.device()).astype(int32), {a.shape(0), m});
    return {a, rows(_, Slice(0, std::min(m, n))), rows};
  }
  const std::vector results = solver_results(Solver(Method::lu), {matrix_transpose(a)});
  return {matrix_transpose(results[0]), results[1], results[2]};
}

// The determinant is the product of the pivots, negated for each exchange of rows.
struct Determinant {
  explicit Determinant(const Elimination& done) {
    pivots = diagonal(done.packed, 0, 1, 2);
    is_odd =
        sum(done.exchanges != ops::positions_up_to(pivots.shape(1), pivots.device()) + 1, 1) % 2 ==
        1;
    is_zero = calls::is_singular(done.packed);
  }

  Array signed_product(const Array& factors) const {
    const Array product = prod(factors, 1);
    return where(is_zero, 0, where(is_odd, -product, product));
  }

  Array pivots, is_odd, is_zero;
};

// The cofactors are the determinant times the inverse. That product has a limit where a pivot is 0,
// and is accurate however near it comes (Stewart, 1998).
Cotangents determinant_cotangents(const Adjoint& at) {
  const Array& a = at.operands[0];
  Elimination done = eliminated(a);
  const Array size = max(abs(a), {1, 2}, {.keepdims = true}),
              one = ops::identity(a.shape(), a.dtype(), a.device());
  done.packed = done.packed +
                where(done.packed == 0, one * finfo(a.dtype()).eps * where(size == 0, 1, size), 0);
  const Determinant parts(done);
  const Array cofactors =
      ops::chain(expand_dims(parts.signed_product(parts.pivots), {1, 2}),
                 matrix_transpose(calls::substituted(done.packed, done.permutation, one)));
  return {ops::chain(expand_dims(at.cotangent(), {1, 2}), conj(cofactors))};
}

}  // namespace

Array solve(const Array& a, const Array& b) {
  const ApiScope scope("solve");
  const auto solution = [](const Array& matrices, const Array& sides) {
    const std::vector results = solver_results(Solver(Method::solve), {matrices, sides});
    return unless_singular(results[1], results[0]);
  };
  return solve_by(solution, a, b);
}

Array solve_triangular(const Array& a, const Array& b, TriangularOptions options) {
  const ApiScope scope("solve_triangular");
  Solver call(Method::triangular);
  call.is_lower = options.lower;
  call.has_unit_diagonal = options.unit_diagonal;
  const auto solution = [&](const Array& matrices, const Array& sides) {
    const Array x = solver_results(call, {matrices, sides})[0];
    return options.unit_diagonal ? x : unless_singular(calls::is_singular(matrices), x);
  };
  return solve_by(solution, a, b);
}

Array lu_solve(const LuFactors& factors, const Array& b) {
  const ApiScope scope("lu_solve");
  const Array& order = factors.permutation;
  if (order.shape() != batch_of(ops::squares_only(factors.lu).shape(), 1)) {
    fail<ShapeError>("a permutation of shape {} does not go with factors of shape {}",
                     order.shape(), factors.lu.shape());
  }
  const auto solution = [&](const Array& packed, const Array& sides) {
    const Array rows = reshape(order, batch_of(packed.shape(), 1));
    return unless_singular(calls::is_singular(packed), calls::substituted(packed, rows, sides));
  };
  return solve_by(solution, factors.lu, b);
}

Array cho_solve(const Array& factor, const Array& b, HermitianOptions options) {
  const ApiScope scope("cho_solve");
  const Array sides = ops::right_hand_sides(ops::squares_only(factor), b);
  const Array lower = ops::widened(options.upper ? ops::adjoint(factor) : factor);
  const Array x =
      solve_triangular(ops::adjoint(lower), solve_triangular(lower, sides, {.lower = true}));
  return (b.ndim() == 1 ? squeeze(x, -1) : x)
      .astype(ops::mean_dtype(result_type(factor.dtype(), b.dtype())));
}

Array inv(const Array& a) {
  const ApiScope scope("inv");
  return solve(a, ops::identity(ops::squares_only(a).shape(), a.dtype(), a.device()));
}

Array det(const Array& a) {
  const ApiScope scope("det");
  const Stack stack(ops::squares_only(a));
  const auto forward = [](const Array& matrices) {
    const Determinant parts(eliminated(matrices));
    return parts.signed_product(parts.pivots);
  };
  return stack.restored(with_rule(forward, determinant_cotangents, stack.matrices()));
}

SlogdetResult slogdet(const Array& a) {
  const ApiScope scope("slogdet");
  const Stack stack(ops::squares_only(a));
  const Determinant parts(eliminated(stack.matrices()));
  return {stack.restored(parts.signed_product(sign(parts.pivots))),
          stack.restored(where(parts.is_zero, -ops::infinity, sum(log(abs(parts.pivots)), 1)))};
}

LuFactors lu_factor(const Array& a) {
  const ApiScope scope("lu_factor");
  const Stack stack(a);
  const Elimination done = eliminated(stack.matrices());
  return {stack.restored(done.packed), stack.restored(done.permutation)};
}

LuResult lu(const Array& a) {
  const ApiScope scope("lu");
  const auto [packed, permutation] = lu_factor(a);
  const Slice first(0, std::min(a.shape(-2), a.shape(-1)));
  const Array rows = expand_dims(ops::positions_up_to(a.shape(-2), a.device()), -1);
  const Array below = tril(packed(ellipsis, first), -1);
  return {(rows == expand_dims(permutation, -2)).astype(real_dtype(packed.dtype())),
          below + ops::identity(below.shape(), below.dtype(), a.device()),
          triu(packed(ellipsis, first, _))};
}

}  // namespace sinter::linalg
