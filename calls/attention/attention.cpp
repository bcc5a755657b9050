#include <algorithm>
#include <cmath>

#include <sinter/attention.hpp>
#include <sinter/manipulation.hpp>

#include "calls/attention/call.hpp"
#include "graph/tape.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"

namespace sinter {
namespace {

using graph::fail;

void check_attended_shapes(const Shape& q, const Shape& k, const Shape& v) {
  if (q.size() != 4 || k.size() != 4 || v.size() != 4) {
    fail<ShapeError>(
        "q, k and v have shapes {}, {} and {}, but each needs the axes (batch, heads, length, "
        "width)",
        q, k, v);
  }
  if (k[0] != v[0] || k[1] != v[1] || k[2] != v[2])
    fail<ShapeError>("k of shape {} and v of shape {} may differ only in width", k, v);
  if (q[0] != k[0] || q[3] != k[3])
    fail<ShapeError>("q of shape {} and k of shape {} need the same batch and width", q, k);
  if (k[1] == 0 ? q[1] != 0 : q[1] % k[1] != 0)
    fail<ShapeError>("the {} heads of q are not a multiple of the {} heads of k", q[1], k[1]);
}

// With four axes, of which the last is whole.
Array checked_mask(const Array& mask, const Shape& scores) {
  if (mask.dtype() != bool_) {
    fail<DTypeError>("mask must be bool, and true where a key is seen, not {}", mask.dtype());
  }
  if (graph::try_broadcast(mask.shape(), scores) != scores) {
    fail<ShapeError>("mask of shape {} does not broadcast to (batch, heads, queries, keys), {}",
                     mask.shape(), scores);
  }
  Shape shape = graph::extended(graph::filled(4 - mask.shape().size(), 1), mask.shape());
  shape[3] = scores[3];
  return broadcast_to(mask, shape);
}

// One that is out of range becomes 0, so that nothing is read through it.
Array checked_key_lengths(const Array& lengths, std::int64_t batch, std::int64_t keys) {
  if (graph::category(lengths.dtype()) != graph::Category::integer)
    fail<DTypeError>("key_lengths must be integers, not {}; convert with astype", lengths.dtype());
  if (lengths.shape() != Shape{batch})
    fail<ShapeError>("key_lengths has shape {}, but the batch is {}", lengths.shape(), batch);
  const Array wide = lengths.astype(int64);
  const Array fits = (wide >= 0) & (wide <= keys);
  return ops::require_of_indices(fits, "key_lengths must be from 0 to the number of keys",
                                 where(fits, wide, 0));
}

}  // namespace

Array nn::attention(const Array& q, const Array& k, const Array& v,
                    const AttentionOptions& options) {
  const graph::ApiScope scope("attention");
  check_attended_shapes(q.shape(), k.shape(), v.shape());
  const DType dtype = result_type(result_type(q.dtype(), k.dtype()), v.dtype());
  ops::require_floating(dtype);
  const auto width = static_cast<double>(std::max<std::int64_t>(q.shape(3), 1));
  const double scale = options.scale.value_or(1 / std::sqrt(width));
  if (!std::isfinite(scale)) fail<ValueError>("scale must be finite, not {}", scale);

  std::vector operands{q.astype(dtype), k.astype(dtype), v.astype(dtype)};
  if (options.mask) {
    operands.push_back(
        checked_mask(*options.mask, {q.shape(0), q.shape(1), q.shape(2), k.shape(2)}));
  }
  if (options.key_lengths)
    operands.push_back(checked_key_lengths(*options.key_lengths, q.shape(0), k.shape(2)));
  const calls::Attention call(
      {.scale = scale,
       .causal = options.causal && q.shape(2) > 1,
       .has_mask = options.mask.has_value(),
       .has_key_lengths = options.key_lengths.has_value(),
       .gives_totals = std::ranges::any_of(operands, graph::is_differentiated)});
  return swapaxes(graph::make_call(call, operands)[0], 1, 2);
}

}  // namespace sinter
