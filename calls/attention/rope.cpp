#include <cmath>

#include <sinter/attention.hpp>
#include <sinter/manipulation.hpp>

#include "calls/vocabulary.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::fail;

void check_rope(const Array& x, const Array& positions, double base) {
  if (x.ndim() < 2 || x.shape(-1) % 2 != 0)
    fail<ShapeError>("x of shape {} needs the axes (…, length, width), and an even width",
                     x.shape());
  if (graph::category(positions.dtype()) != graph::Category::integer)
    fail<DTypeError>("positions must be integers, not {}; convert with astype", positions.dtype());
  if (positions.shape() != Shape{x.shape(-2)}) {
    fail<ShapeError>("positions has shape {}, but x of shape {} needs ({},)", positions.shape(),
                     x.shape(), x.shape(-2));
  }
  if (!std::isfinite(base) || base <= 0)
    fail<ValueError>("base must be positive and finite, not {}", base);
  graph::require_same_device(x, positions);
}

// In float32, the angle at a position of 100,000 would be off by a hundredth.
Array angles_at(const Array& positions, std::int64_t pairs, double base) {
  const Array pair = ops::positions_up_to(pairs, positions.device()).astype(float64);
  return expand_dims(positions.astype(float64), 1) *
         exp(pair * (-std::log(base) / static_cast<double>(pairs)));
}

}  // namespace

// One elementwise expression of `x`, so that it fuses with a write to a cache.
Array nn::rope(const Array& x, const Array& positions, RopeOptions options) {
  const graph::ApiScope scope("rope");
  const Array wide = ops::widened_input(x);
  check_rope(x, positions, options.base);
  if (x.size() == 0) return x;

  const std::int64_t count = x.shape(-1) / 2;
  const std::int64_t within = options.interleaved ? -1 : -2;  // The axis along each pair.
  const Shape rows(std::span(x.shape().begin(), x.shape().end() - 1));
  const Array pairs =
      reshape(wide, graph::extended(rows, options.interleaved ? Shape{count, 2} : Shape{2, count}));
  const Array angles = expand_dims(angles_at(positions, count, options.base), within);
  const Array cosines = cos(angles).astype(wide.dtype()), sines = sin(angles).astype(wide.dtype());
  const Array member = ops::positions_up_to(2, x.device());
  const Array is_first = (options.interleaved ? member : expand_dims(member, 1)) == 0;
  const Array turned = pairs * cosines + flip(pairs, within) * where(is_first, -sines, sines);
  return reshape(turned.astype(x.dtype()), x.shape());
}

}  // namespace sinter
