#include "calls/pooling/call.hpp"

#include <algorithm>

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>

#include "calls/layer/windows.hpp"
#include "calls/pooling/by_slices.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter::calls {
namespace {

using Kind = Pooling::Kind;

// What each window's sum is divided by.
Operand divisors(const Pooling& call, const Shape& input, const Array& like) {
  if (call.kind == Kind::mean_with_padding) return call.sliding.points();
  const Array ones =
      ops::fill(ImageShape{1, 1, input}.whole(false), 1, like.dtype(), like.device());
  return sum(under_windows(ones, call.sliding, places_in(input, call.sliding.slides), 0),
             window_axes(call.sliding));
}

Array pooled(const Pooling& call, const Array& x) {
  const Sliding& sliding = call.sliding;
  const Shape input = spatial_of(x);
  const Shape places = places_in(input, sliding.slides);
  if (call.kind == Kind::max)
    return max(under_windows(x, sliding, places, -ops::infinity), window_axes(sliding));
  const Array elements = under_windows(x, sliding, places, 0);
  if (call.kind == Kind::mean_with_padding) return mean(elements, window_axes(sliding));
  return ops::sum_divided(elements, window_axes(sliding), false, *divisors(call, input, x).array());
}

// What each position of `x` gets from each of the windows over it.
Array shares_of_maxima(const Pooling& call, const Array& dy, const Array& x, const Array& y) {
  const Sliding& sliding = call.sliding;
  const Shape input = spatial_of(x);
  const Shape places = places_in(input, sliding.slides);
  const Axes axes = window_axes(sliding);
  const std::int64_t nowhere = graph::element_count(input);
  const Array positions =
      graph::make_leaf(graph::Iota{}, int64, ImageShape{1, 1, input}.whole(false), x.device());
  const Array elements = under_windows(x, sliding, places, 0);
  const Array ties = where((elements == expand_dims(y, axes)) | isnan(elements),
                           under_windows(positions, sliding, places, nowhere), nowhere);
  if (!call.shares_ties) {
    return where(covering(min(ties, axes), sliding, input, nowhere) == expand_dims(positions, axes),
                 covering(dy, sliding, input, 0), 0);
  }
  const Array own = expand_dims(x, axes),
              shares = dy / sum(ties < nowhere, axes).astype(dy.dtype());
  return where(covering(y, sliding, input, 0) == own || isnan(own),
               covering(shares, sliding, input, 0), 0);
}

}  // namespace

std::string_view Pooling::name() const {
  if (kind == Kind::max) return backward ? "max_pool_backward" : "max_pool";
  return backward ? "avg_pool_backward" : "avg_pool";
}

Types Pooling::results(const Types& operands) const { return {{operands[0].dtype, shape}}; }

void Pooling::write_key(KeyWriter& key) const {
  key.put(kind, backward, shares_ties, shape);
  sliding.write_key(key);
}

std::optional<std::vector<Array>> Pooling::decompose(const std::vector<Array>& operands) const {
  const auto operand = [&](std::size_t i) {
    return ops::widened(channels_first(operands[i], sliding));
  };
  const auto result = [&](const Array& images) {
    return std::vector{channels_restored(images, sliding).astype(operands[0].dtype())};
  };
  if (kind == Kind::max && sliding.points() <= most_slices)
    return std::vector{backward ? gradient_of_slices(*this, operands)
                                : maxima_of_slices(operands[0], sliding, shape)};
  if (!backward) return result(pooled(*this, operand(0)));
  const Array dy = operand(0);
  const Shape input = ImageShape::of("x", shape, sliding.channels_last).spatial;
  const Array shares = kind == Kind::max
                           ? shares_of_maxima(*this, dy, operand(1), operand(2))
                           : covering(dy / divisors(*this, input, dy), sliding, input, 0);
  return result(sum(shares, window_axes(sliding)));
}

std::vector<const Routine*> Pooling::routines() const { return {&pooling_on_cudnn}; }

}  // namespace sinter::calls
