#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/polynomial.hpp>

#include "ops/core/matrices.hpp"

namespace sinter {

using namespace graph;
using namespace indexing;

Array polyfit(const Array& x, const Array& y, std::int64_t degree, const PolyfitOptions& options) {
  const ApiScope scope("polyfit");
  if (degree < 0 || degree >= max_elements)
    fail<ValueError>("a polynomial cannot have degree {}", degree);
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape(0) != x.size()) {
    fail<ShapeError>(
        "x must be a vector that is not empty, and y have an element or a row for each of its "
        "elements, but their shapes are {} and {}",
        x.shape(), y.shape());
  }
  if (options.w && options.w->shape() != x.shape())
    fail<ShapeError>("w has shape {}, but x has shape {}", options.w->shape(), x.shape());
  const DType dtype = ops::mean_dtype(result_type(x.dtype(), y.dtype()));
  // The powers of ordinary numbers, such as years, soon leave the range of float32.
  const DType wide = result_type(dtype, float64);
  const Array weights =
      options.w ? expand_dims(*options.w, -1).astype(wide) : ops::constant(1, wide, x.device());
  const Array powers = weights * pow(expand_dims(x.astype(wide), -1),
                                     degree - ops::positions_up_to(degree + 1, x.device()));
  // Columns of one length make a far better conditioned matrix.
  const Array lengths = norm(powers, {.axes = 0});
  const Array scales = where(lengths == 0, 1, lengths);
  const Array sides = weights * ops::right_hand_sides(powers, y);
  const Array fitted =
      linalg::lstsq(powers / scales, sides, {options.rcond}).solution / expand_dims(scales, -1);
  return (y.ndim() == 1 ? squeeze(fitted, -1) : fitted).astype(dtype);
}

Array roots(const Array& coefficients) {
  const ApiScope scope("roots");
  if (coefficients.ndim() > 1)
    fail<ShapeError>("the coefficients have shape {}, but must be a vector", coefficients.shape());
  const Array all = ops::widened(atleast_1d(coefficients));
  const DType dtype = result_type(all.dtype(), complex64);
  const std::vector places = flatnonzero(all).to_vector<std::int64_t>();
  if (places.empty()) return ops::fill({0}, 0, dtype, all.device());
  // Each trailing zero is a root at 0. The others are the eigenvalues of the companion matrix.
  const std::int64_t n = places.back() - places.front();
  const Array top =
      -all(newaxis, Slice(places.front() + 1, places.back() + 1)) / all(places.front());
  const Array companion =
      concatenate({top, ops::identity({n, n}, all.dtype(), all.device())})(Slice(0, n));
  return concatenate({linalg::eigvals(companion),
                      ops::fill({all.size() - 1 - places.back()}, 0, dtype, all.device())});
}

}  // namespace sinter
