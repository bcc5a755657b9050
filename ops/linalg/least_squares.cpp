// What follows from the singular values of a matrix.
#include <cmath>

#include <sinter/dtype_info.hpp>
#include <sinter/linalg.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/matrices.hpp"

namespace sinter::linalg {
namespace {

using namespace graph;
using namespace indexing;

// Which of the singular values of `a` do not count as 0.
Array significant(const Array& s, const Array& a, const RankOptions& options) {
  for (const std::optional<double>& bound : {options.tol, options.rtol}) {
    if (bound && (std::isnan(*bound) || *bound < 0))
      fail<ValueError>("a tolerance is {}, but must be 0 or more", *bound);
  }
  const double rounding =
      finfo(s.dtype()).eps * static_cast<double>(std::max(a.shape(-2), a.shape(-1)));
  const double share = options.rtol.value_or(options.tol ? 0 : rounding);
  return s > maximum(share * s(ellipsis, Slice(0, 1)), options.tol.value_or(0));
}

// Each row over its singular value, or 0 if that counts as 0.
Array divided(const Array& rows, const Array& s, const Array& is_kept) {
  return where(expand_dims(is_kept, -1), rows / expand_dims(s, -1), 0);
}

}  // namespace

LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options) {
  const ApiScope scope("lstsq");
  const DType dtype = ops::mean_dtype(result_type(a.dtype(), b.dtype()));
  const Array sides = ops::right_hand_sides(a, b).astype(compute_dtype(dtype));
  const Array matrices = a.astype(sides.dtype());
  const auto [u, s, vh] = svd(matrices, {.full_matrices = false});
  const Array is_kept = significant(s, a, {.rtol = options.rcond});
  const Array x = matmul(ops::adjoint(vh), divided(matmul(ops::adjoint(u), sides), s, is_kept));
  const Array residuals = sum(square(abs(sides - matmul(matrices, x))), -2);
  return {(b.ndim() == 1 ? squeeze(x, -1) : x).astype(dtype), ops::narrowed(residuals, dtype),
          sum(is_kept, -1), ops::narrowed(s, dtype)};
}

Array pinv(const Array& a, const RankOptions& options) {
  const ApiScope scope("pinv");
  const auto [u, s, vh] = svd(ops::widened(a), {.full_matrices = false});
  const Array rows = divided(ops::adjoint(u), s, significant(s, a, options));
  return ops::narrowed(matmul(ops::adjoint(vh), rows), a.dtype());
}

Array matrix_rank(const Array& a, const RankOptions& options) {
  const ApiScope scope("matrix_rank");
  const Array matrices = atleast_2d(ops::widened(a));
  return sum(significant(svdvals(matrices), matrices, options), -1);
}

Array cond(const Array& a, CondOptions options) {
  const ApiScope scope("cond");
  const Array x = ops::widened(ops::matrices_only(a));
  if (x.shape(-2) == 0 || x.shape(-1) == 0)
    fail<ShapeError>("matrices of shape {} have no condition number", a.shape());
  if (std::abs(options.ord) == 2) {
    const Array s = svdvals(x), most = s(ellipsis, 0), least = s(ellipsis, -1);
    return ops::narrowed(
        where(most == 0, ops::infinity, options.ord > 0 ? most / least : least / most), a.dtype());
  }
  const NormOptions of_each{.ord = options.ord, .axes = {-2, -1}};
  const Array is_singular = slogdet(x).sign == 0;
  const Array regular =
      where(expand_dims(is_singular, {-2, -1}), ops::identity(x.shape(), x.dtype(), x.device()), x);
  return ops::narrowed(
      where(is_singular, ops::infinity, norm(x, of_each) * norm(inv(regular), of_each)), a.dtype());
}

}  // namespace sinter::linalg
