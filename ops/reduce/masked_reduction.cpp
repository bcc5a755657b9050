// Each element that the mask leaves out gives way to one that cannot change the answer.
#include "ops/reduce/masked_reduction.hpp"

#include <sinter/manipulation.hpp>

#include "ops/reduce/reduction.hpp"

namespace sinter::ops {
namespace {

// The axes of a selection that are reduced, as those of its full shape.
class Reduced {
 public:
  Reduced(const Masked& selection, const Axes& axes) : selection_(selection) {
    const AxisSet listed = resolve_axes(axes, selection.ndim());
    const std::size_t first = selection.axis();
    const std::size_t end = first + selection.mask_ndim();
    for (std::size_t axis = 0; axis < selection.values.shape().size(); ++axis) {
      if (!listed[axis < end ? std::min(axis, first) : first + 1 + axis - end]) continue;
      axes_.push_back(static_cast<std::int64_t>(axis));
      trailing_ += axis >= end ? 1 : 0;
    }
    spans_mask_ = listed[first];
  }

  Axes axes() const { return axes_; }
  bool spans_mask() const { return spans_mask_; }

  // Which elements count. With their shape, its sum shares their kernel.
  Array kept() const {
    return broadcast_to(with_trailing_axes(selection_.mask->flags(), selection_.trailing),
                        selection_.values.shape());
  }

  Array count(bool keepdims) const {
    return sum(kept(), axes(), {.keepdims = keepdims})
        .astype(compute_dtype(real_dtype(mean_dtype(selection_.values.dtype()))));
  }

  // What the reduction of the selection gives, from what that of its full shape does.
  Array result(const Array& full, bool keepdims) const {
    if (!spans_mask_)
      return defer({full, selection_.mask, selection_.trailing - (keepdims ? 0 : trailing_)});
    if (!keepdims) return full;
    AxisSet spare;
    for (std::size_t i = 1; i < selection_.mask_ndim(); ++i) spare.set(selection_.axis() + i);
    return reshape(full, reduced_shape(full.shape(), spare, false));
  }

 private:
  const Masked& selection_;
  Shape axes_;
  std::size_t trailing_ = 0;
  bool spans_mask_ = false;
};

// A mean of finite elements is finite, though making up for the zeros may round past the largest.
Array mean_of_kept(const Array& values, const Reduced& reduced, bool keepdims) {
  const Array terms = where(reduced.kept(), values, 0);
  const Array quotient = sum_divided(terms, reduced.axes(), keepdims, reduced.count(keepdims));
  const double largest = largest_finite(values.dtype());
  return where(isfinite(mean(terms, reduced.axes(), {.keepdims = keepdims})),
               clip(quotient, -largest, largest), quotient);
}

}  // namespace

std::optional<Array> reduce_masked(Combiner combiner, const Masked& selection, const Axes& axes,
                                   bool keepdims, const std::optional<Scalar>& if_empty) {
  const Reduced reduced(selection, axes);
  const auto over = [&](const Array& values) {
    return reduced.result(reduce(combiner, values, reduced.axes(), keepdims), keepdims);
  };
  const Array& values = selection.values;
  if (!reduced.spans_mask()) return over(values);
  if (combiner == Combiner::mean)
    return reduced.result(mean_of_kept(values, reduced, keepdims), keepdims);
  if (!if_empty || !op_of(combiner)) return std::nullopt;
  return over(where(reduced.kept(), values, constant(*if_empty, values.dtype(), values.device())));
}

std::optional<std::int64_t> known_count(const Array& a, const Axes& axes) {
  const std::optional selection = masked(a);
  const Array& whole = selection ? selection->values : a;
  const auto count_along = [&](const Axes& own) {
    return element_count(whole.shape(), resolve_axes(own, whole.shape().size()));
  };
  if (!selection) return count_along(axes);
  const Reduced reduced(*selection, axes);
  return reduced.spans_mask() ? std::nullopt : std::optional(count_along(reduced.axes()));
}

Operand count_operand(const Array& a, const Axes& axes, bool keepdims) {
  const std::optional selection = masked(a);
  if (!selection || known_count(a, axes)) return reduced_count(a, axes);
  const Reduced reduced(*selection, axes);
  return reduced.result(reduced.count(keepdims), keepdims);
}

Array without_kept(const Array& a, const Axes& axes) {
  if (const std::optional selection = masked(a)) {
    const Reduced reduced(*selection, axes);
    return reduced.result(squeeze(selection->values, reduced.axes()), false);
  }
  return reshape(a, reduced_shape(a.shape(), resolve_axes(axes, a.shape().size()), false));
}

}  // namespace sinter::ops
