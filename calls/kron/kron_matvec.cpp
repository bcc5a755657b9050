#include <algorithm>

#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>

#include "calls/kron/call.hpp"
#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using calls::Kron;
using graph::batch_of;
using graph::extended;
using graph::fail;

Shape checked_batch(const std::vector<Array>& factors, const Array& x) {
  if (factors.empty()) fail<ValueError>("needs at least one factor");
  if (x.ndim() == 0) fail<ShapeError>("x is 0-d, but must be a vector or a batch of them");
  Shape batch = batch_of(x.shape(), 1);
  double columns = 1;
  for (const Array& factor : factors) {
    if (factor.ndim() < 2) fail<ShapeError>("a factor of shape {} is not a matrix", factor.shape());
    const auto both = graph::try_broadcast(batch, batch_of(factor.shape()));
    if (!both) {
      fail<ShapeError>(
          "the batch axes of a factor of shape {} do not broadcast with {}, for x of shape {}",
          factor.shape(), batch, x.shape());
    }
    graph::require_same_device(factor, x);
    batch = *both;
    columns *= static_cast<double>(factor.shape(-1));
  }
  if (columns != static_cast<double>(x.shape(-1))) {
    std::string shapes;
    for (const Array& factor : factors)
      shapes += (shapes.empty() ? "" : ", ") + to_string(factor.shape());
    fail<ShapeError>("factors of shapes {} need vectors of {} elements, but x has shape {}", shapes,
                     columns, x.shape());
  }
  return batch;
}

bool suits_kernel(const Array& factor) {
  return graph::is_inexact(factor.dtype()) && factor.shape(1) == factor.shape(2) &&
         factor.shape(1) <= Kron::largest_factor;
}

// Each pass over the vectors applies as many of the last factors that are left as fit on the chip.
Array by_passes(std::span<const Array> factors, Array x) {
  constexpr std::int64_t coalesced = 16;
  const std::int64_t batch = x.shape(0);
  const std::int64_t tile = Kron::tile_elements(x.dtype());
  for (std::int64_t inner = 1; !factors.empty();) {
    std::int64_t length = 1;
    std::vector<Array> operands;
    while (!factors.empty() && operands.size() < Kron::most_factors &&
           length * factors.back().shape(1) * std::min(inner, coalesced) <= tile) {
      length *= factors.back().shape(1);
      operands.push_back(factors.back());
      factors = factors.first(factors.size() - 1);
    }
    operands.push_back(reshape(x, {batch, -1, length, inner}));
    std::ranges::reverse(operands);
    x = graph::make_call(Kron(), operands)[0];
    inner *= length;
  }
  return x;
}

}  // namespace

Array kron_matvec(const std::vector<Array>& factors, const Array& x) {
  const graph::ApiScope scope("kron_matvec");
  const Shape batch = checked_batch(factors, x);
  DType dtype = x.dtype();
  std::int64_t rows = 1;
  for (const Array& factor : factors) {
    dtype = result_type(dtype, factor.dtype());
    graph::check_shape({rows, factor.shape(-2)});
    rows *= factor.shape(-2);
  }
  const Shape shape = extended(batch, {rows});
  graph::check_shape(shape);
  if (x.size() == 0 || graph::element_count(shape) == 0)
    return ops::fill(shape, 0, dtype, x.device());

  const auto stacked = [&](const Array& a, const Shape& own) {
    return reshape(broadcast_to(ops::in_compute_dtype(a.astype(dtype)), extended(batch, own)),
                   extended({-1}, own));
  };
  std::vector<Array> matrices(factors.size());
  std::ranges::transform(factors, matrices.begin(), [&](const Array& factor) {
    return stacked(factor, {factor.shape(-2), factor.shape(-1)});
  });
  const Array vectors = expand_dims(stacked(x, {x.shape(-1)}), 1);
  const Array y = std::ranges::all_of(matrices, suits_kernel)
                      ? by_passes(matrices, vectors)
                      : calls::kron_by_products(matrices, vectors);
  return reshape(y, shape).astype(dtype);
}

}  // namespace sinter
