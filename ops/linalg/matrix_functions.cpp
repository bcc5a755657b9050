// Powers and exponentials of matrices.
#include <array>

#include <sinter/creation.hpp>
#include <sinter/indexing.hpp>
#include <sinter/iterate.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/reduction.hpp>

#include "graph/composite.hpp"
#include "ops/core/matrices.hpp"

namespace sinter::linalg {
namespace {

using namespace graph;

constexpr std::size_t pade_degree = 13;
// Up to this norm, that approximant is right to the rounding of float64 (Higham, 2005).
constexpr double pade_reach = 5.371920351148152;

// The coefficients of its numerator. Its denominator is the numerator at `-x`.
constexpr auto pade = [] {
  std::array<double, pade_degree + 1> terms{1};
  for (std::size_t j = 1; j <= pade_degree; ++j) {
    terms[j] = terms[j - 1] * static_cast<double>(pade_degree + 1 - j) /
               static_cast<double>(j * (2 * pade_degree + 1 - j));
  }
  return terms;
}();

// How often each matrix must be halved to come within that reach, with its last two axes kept. The
// roots of the norms of powers bound the error as the norm does (Al-Mohy and Higham, 2009). They
// can be far smaller, as for a triangle with a large corner, and each needless squaring loses
// digits.
Array halvings_for(const Array& a) {
  const ReduceOptions kept{.keepdims = true};
  const Array sizes = abs(a).astype(float64);
  Array sums = sum(sizes, -2, kept);
  const Array norm = max(sums, -1, kept);
  Array bound = zeros_like(norm);
  for (int power = 2; power <= 5; ++power) {
    sums = matmul(sums / norm, sizes);
    if (power >= 4) bound = maximum(bound, pow(max(sums, -1, kept) / norm, 1.0 / power));
  }
  const Array count = ceil(log2(norm * bound / pade_reach));
  return where(isfinite(count) && count > 0, count, 0).astype(int32);
}

// It gives `exp(a)` less the identity.
Array pade_approximant(const Array& a) {
  const Array one = ops::identity(a.shape(), a.dtype(), a.device());
  const Array a2 = matmul(a, a), a4 = matmul(a2, a2), a6 = matmul(a4, a2);
  const auto every_other = [&](std::size_t j) {
    return matmul(a6, pade[j + 12] * a6 + pade[j + 10] * a4 + pade[j + 8] * a2) + pade[j + 6] * a6 +
           pade[j + 4] * a4 + pade[j + 2] * a2 + pade[j] * one;
  };
  const Array even = every_other(0), odd = matmul(a, every_other(1));
  return solve(even - odd, 2 * odd);
}

// The state is a matrix less some ones of its diagonal, those ones, and the squarings that are
// left. A slow part of a stiff matrix starts so near to 1 that adding the two would round it away,
// so each one stays apart until its element has moved.
Arrays squared(const Arrays& state) {
  const Array &left = state[2], one = ops::identity(state[0].shape(), bool_, state[0].device());
  const Array has_moved = abs(expand_dims(diagonal(state[0], 0, -2, -1), -2)) > 0.5;
  const Array rest = state[0] + (one && state[1] && has_moved), ones = state[1] && !has_moved;
  const Array square =
      matmul(rest, rest) + where(ones, rest, 0) + where(matrix_transpose(ones), rest, 0);
  return {where(left > 0, square, rest), ones, left - 1};
}

Array exponential(const Array& x) {
  const Array halvings = halvings_for(x);
  const Array small =
      ops::on_each_part(x, [&](const Array& part) { return ldexp(part, -halvings); });
  const auto is_unfinished = [](const Arrays& state) { return any(state[2] > 0); };
  const Array all_ones =
      ops::fill(extended(batch_of(x.shape()), {1, x.shape(-1)}), true, bool_, x.device());
  const Arrays end =
      iterate_while({pade_approximant(small), all_ones, halvings}, is_unfinished, squared);
  return end[0] + (end[1] && ops::identity(x.shape(), bool_, x.device()));
}

// How fast `expm(a)` changes along `direction`, which is a corner of the exponential of a block
// triangle.
Array rate_along(const Array& a, const Array& direction) {
  const std::int64_t n = a.shape(-1);
  const Array blocks =
      concatenate({concatenate({a, direction}, -1), concatenate({zeros_like(a), a}, -1)}, -2);
  return expm(blocks)(indexing::ellipsis, Slice(0, n), Slice(n, 2 * n));
}

}  // namespace

Array matrix_power(const Array& a, std::int64_t n) {
  const ApiScope scope("matrix_power");
  ops::squares_only(a);
  if (n == 0) return ops::identity(a.shape(), a.dtype(), a.device());
  Array square = n < 0 ? inv(ops::widened(a)) : ops::in_compute_dtype(a);
  std::optional<Array> product;
  for (; n != 0; n /= 2) {
    if (n % 2 != 0) product = product ? matmul(*product, square) : square;
    square = matmul(square, square);
  }
  return ops::narrowed(*product, a.dtype());
}

Array expm(const Array& a) {
  const ApiScope scope("expm");
  const Array x = ops::widened(ops::squares_only(a));
  if (a.size() == 0) return ops::narrowed(x, a.dtype());
  if (!is_watched(x)) return ops::narrowed(exponential(x), a.dtype());
  const auto forward = [](const Arrays& in) { return Arrays{exponential(in[0])}; };
  const auto vjp = [](const Adjoint& at) {
    return Cotangents{rate_along(ops::adjoint(at.operands[0]), at.cotangent())};
  };
  const auto jvp = [](const Arrays& in, const Cotangents& tangents) {
    return Cotangents{rate_along(in[0], tangents[0].value())};
  };
  return ops::narrowed(
      apply_composite(std::make_shared<Composite>(Composite{forward, vjp, jvp}), {x})[0],
      a.dtype());
}

}  // namespace sinter::linalg
