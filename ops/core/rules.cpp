#include "ops/core/rules.hpp"

#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/reduction.hpp>
#include <sinter/scan.hpp>

namespace sinter::ops {

Array fitted_to(const Array& operand, const Array& cotangent) {
  Array part = is_complex(operand.dtype()) ? cotangent : real(cotangent);
  const int extra = part.ndim() - operand.ndim();
  Shape axes;
  for (int axis = 0; axis < part.ndim(); ++axis) {
    if (part.shape(axis) != 1 && (axis < extra || operand.shape(axis - extra) == 1))
      axes.push_back(axis);
  }
  if (!axes.empty()) part = sum(in_compute_dtype(part), axes, {.keepdims = true});
  if (extra > 0) part = reshape(part, std::span(part.shape().begin() + extra, part.shape().end()));
  return broadcast_to(part.astype(operand.dtype()), operand.shape());
}

Array shifted(const Array& a, std::int64_t axis, std::int64_t by, const Scalar& edge) {
  const Array rest = take(a, by > 0 ? Slice{0, -1} : Slice{1, indexing::_}, axis);
  std::vector widths(a.shape().size(), PadWidth(0, 0));
  widths[static_cast<std::size_t>(axis)] = by > 0 ? PadWidth(1, 0) : PadWidth(0, 1);
  return pad(rest, widths, {.value = edge});
}

Array scanned_back(const Array& factors, const Array& terms, std::int64_t axis) {
  return flip(linear_scan(flip(shifted(factors, axis, -1, 0), axis), flip(terms, axis), axis),
              axis);
}

std::vector<Array> with_longer_batch(const std::shared_ptr<const Call>& call,
                                     const std::vector<Array>& operands,
                                     const std::vector<bool>& is_mapped) {
  const std::int64_t batch = batch_size(operands, is_mapped);
  const auto after = [](const Array& a, int count) {
    return Shape(std::span(a.shape().begin() + count, a.shape().end()));
  };
  std::vector<Array> folded;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array whole = with_batch(operands[i], is_mapped[i], batch);
    folded.push_back(reshape(whole, extended({batch * whole.shape(1)}, after(whole, 2))));
  }
  std::vector<Array> results = make_call(call, folded);
  for (Array& result : results)
    result = reshape(result, extended({batch, result.shape(0) / batch}, after(result, 1)));
  return results;
}

}  // namespace sinter::ops
