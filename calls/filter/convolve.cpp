// No form here pads an operand with zeros, whose product with an infinity would be NaN.
#include <algorithm>

#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>
#include <sinter/signal.hpp>

#include "calls/filter/call.hpp"
#include "graph/composite.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using calls::Filter;
using graph::ApiScope;
using graph::ceil_div;
using graph::fail;

// These two give what a `Filter` does. This one is a stencil, and fuses with its neighbours.
Array by_shifts(const Array& x, const Array& taps, std::int64_t count, std::int64_t lead) {
  const std::int64_t trail = count + taps.size() - 1 - lead - x.size();
  const auto term = [&](std::int64_t k) {
    return pad(x * taps(k), {{lead, trail}})(Slice{k, k + count});
  };
  Array total = term(0);
  for (std::int64_t k = 1; k < taps.size(); ++k) total += term(k);
  return total;
}

Array sum_of_shares(const Array& x, const Array& taps, std::int64_t count, std::int64_t lead) {
  constexpr std::int64_t enough_blocks = 1024, least_share = 512;
  const std::int64_t tiles =
      ceil_div(count, std::int64_t{Filter::threads} * Filter::lanes(x.dtype()));
  const std::int64_t shares =
      std::max<std::int64_t>(std::min(enough_blocks / tiles, taps.size() / least_share), 1);
  const Array rows =
      graph::make_call(Filter(count, lead, ceil_div(taps.size(), shares)), {x, taps})[0];
  return shares == 1 ? flatten(rows) : sum(rows, 0);
}

Array by_call(const Array& x, const Array& taps, std::int64_t count, std::int64_t lead) {
  const auto forward = [=](const Array& signal, const Array& weights) {
    return sum_of_shares(signal, weights, count, lead);
  };
  const auto vjp = [lead](const graph::Adjoint& at) -> graph::Cotangents {
    const Array signal = conj(at.operands[0]), weights = conj(at.operands[1]), g = at.cotangent();
    return {by_call(g, flip(weights), signal.size(), weights.size() - 1 - lead),
            by_call(signal, g, weights.size(), lead)};
  };
  return graph::with_rule(forward, vjp, x, taps);
}

// Integers wrap alike in any unsigned dtype that is as wide. Booleans are counted.
DType working_dtype(DType dtype) {
  if (graph::is_inexact(dtype)) return graph::compute_dtype(dtype);
  return dtype == bool_ || itemsize(dtype) == 8 ? uint64 : uint32;
}

// A convolution in which `x` is at least as long as `v`. Where `same` cannot drop as many results
// at the start as at the end, it drops `extra` more there.
Array convolution(const Array& x, const Array& v, ConvolveMode mode, std::int64_t extra) {
  constexpr std::int64_t most_shifts = 16, least_for_a_call = 128;
  const DType dtype = result_type(x.dtype(), v.dtype());
  const Array signal = x.astype(dtype).astype(working_dtype(dtype));
  const Array taps = flip(v).astype(dtype).astype(working_dtype(dtype));
  const std::int64_t reach = v.size() - 1;
  const std::int64_t lead = mode == ConvolveMode::full   ? reach
                            : mode == ConvolveMode::same ? reach - (reach + extra) / 2
                                                         : 0;
  const std::int64_t count = mode == ConvolveMode::same ? x.size() : x.size() - reach + 2 * lead;
  if (v.size() <= most_shifts) return by_shifts(signal, taps, count, lead).astype(dtype);
  if (mode == ConvolveMode::valid && count < least_for_a_call && !x.device().is_cpu())
    return sum(sliding_window_view(signal, v.size()) * taps, 1).astype(dtype);
  return by_call(signal, taps, count, lead).astype(dtype);
}

Array as_vector(const Array& a) {
  if (a.ndim() > 1) {
    fail<ShapeError>("shape {} must have one axis; for more, call nn::conv", a.shape());
  }
  if (a.size() == 0) fail<ShapeError>("a vector has no elements");
  return atleast_1d(a);
}

}  // namespace

Array convolve(const Array& a, const Array& v, ConvolveMode mode) {
  const ApiScope scope("convolve");
  const Array x = as_vector(a), y = as_vector(v);
  return x.size() >= y.size() ? convolution(x, y, mode, 0) : convolution(y, x, mode, 0);
}

Array correlate(const Array& a, const Array& v, ConvolveMode mode) {
  const ApiScope scope("correlate");
  const Array x = as_vector(a);
  const Array y = flip(as_vector(graph::is_complex(v.dtype()) ? conj(v) : v));
  return x.size() >= y.size() ? convolution(x, y, mode, 0) : convolution(y, x, mode, 1);
}

}  // namespace sinter
