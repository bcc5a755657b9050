#include "ops/reduce/reduction.hpp"

#include "ops/core/rules.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::Combiner;
using ops::converted;
using ops::mean_dtype;
using ops::reduce;
using ops::widened;

Array accumulate(Combiner combiner, const Array& a, const Axes& axes, ReduceOptions options,
                 int if_empty) {
  const Array x = converted(a, options);
  const DType dtype = graph::total_dtype(x.dtype());
  return ops::reduce(combiner, x.astype(graph::compute_dtype(dtype)), axes, options.keepdims,
                     if_empty)
      .astype(options.dtype.value_or(dtype));
}

Array sum_of_squares(const Array& a, const Axes& axes, bool keepdims) {
  const Array squares =
      graph::is_complex(a.dtype()) ? square(real(a)) + square(imag(a)) : square(a);
  return sum(squares, axes, {.keepdims = keepdims});
}

// Three sums at different scales take one sweep, where dividing by the maximum would take two.
// Of those that stay finite, the largest has lost the least to underflow.
Array root_of_squares(const Array& a, const Axes& axes, bool keepdims,
                      const std::optional<Operand>& count) {
  const auto root_of = [&](const Array& squares) {
    return sqrt(count ? squares / *count : squares);
  };
  const Array x = widened(a);
  const Array plain = sum_of_squares(x, axes, keepdims);
  if (!graph::is_inexact(a.dtype()) || a.dtype() == float16) return root_of(plain);
  const auto rescaled = [&](double factor) {
    return sum_of_squares(ops::scaled(x, factor), axes, keepdims);
  };
  const double factor = plain.dtype() == float32 ? 0x1p96 : 0x1p600;
  const Array magnified = rescaled(factor);
  const Array is_small = isfinite(magnified);
  const Array is_moderate = isfinite(plain);
  const Array root =
      root_of(where(is_small, magnified, where(is_moderate, plain, rescaled(1 / factor))));
  return where(is_small, root * (1 / factor), where(is_moderate, root, root * factor));
}

}  // namespace

Array ops::reduce(Combiner combiner, const Array& a, const Axes& axes, bool keepdims,
                  std::optional<Scalar> if_empty) {
  if (const std::optional selection = masked(a)) {
    if (auto lazy = reduce_masked(combiner, *selection, axes, keepdims, if_empty)) return *lazy;
  }
  const AxisSet reduced = resolve_axes(axes, a.shape().size());
  const Shape shape = reduced_shape(a.shape(), reduced, keepdims);
  const DType dtype = finds_position(combiner)                  ? int64
                      : state_of(combiner) == Combiner::welford ? result_type(a.dtype(), complex64)
                                                                : a.dtype();
  if (element_count(a.shape(), reduced) > 0) {
    return make_node(Reduce{combiner, reduced}, dtype, shape, {a});
  }
  if (!if_empty) {
    fail<ShapeError>("shape {} has no elements along the reduced axes, so there is no answer",
                     a.shape());
  }
  return fill(shape, *if_empty, dtype, a.device());
}

Array ops::sum_divided(const Array& a, const Axes& axes, bool keepdims, const Array& count) {
  const Array total = sum(a, axes, {.keepdims = keepdims});
  const Array plain_mean = mean(a, axes, {.keepdims = keepdims});
  return where(isfinite(plain_mean) && !isfinite(total),
               plain_mean * (count_operand(a, axes, keepdims) / count), total / count);
}

Array ops::unit_along(const Array& a, const Axes& axes) {
  const Array sizes = is_complex(a.dtype()) ? maximum(abs(real(a)), abs(imag(a))) : abs(a);
  const Array size = ops::reduce(Combiner::max, sizes, axes, true, 0);
  const bool is_single = size.dtype() == float32;
  const double least = is_single ? 0x1p-126 : 0x1p-1022;
  const Array bits = bit_cast(fmin(fmax(size, least), 1 / least), is_single ? int32 : int64);
  return bit_cast(bits & (is_single ? 0xffLL << 23 : 0x7ffLL << 52), size.dtype());
}

// The rescaled sums would lose their cotangents to underflow.
Array ops::root_mean_square(const Array& a, const Axes& axes, bool keepdims,
                            const std::optional<Operand>& count) {
  if (!is_watched(a) || !is_inexact(a.dtype()) || masked(a))
    return root_of_squares(a, axes, keepdims, count);
  const auto forward = [=, is_mean = count.has_value(), dtype = a.dtype()](const Array& wide,
                                                                           const Array& divisor) {
    return root_of_squares(wide.astype(dtype), axes, keepdims,
                           is_mean ? std::optional<Operand>(divisor) : std::nullopt);
  };
  const auto vjp = [axes](const Adjoint& at) -> Cotangents {
    const Array& wide = at.operands[0];
    const Shape kept = reduced_shape(wide.shape(), resolve_axes(axes, wide.shape().size()), true);
    const Array root = reshape(at.results[0], kept);
    const Array direction =
        on_each_part(wide, [&](const Array& part) { return where(root == 0, 0, part / root); });
    return {chain(reshape(at.cotangent() / at.operands[1], kept), direction)};
  };
  const Array x = widened(a);
  return with_rule(forward, vjp, x, as_array(count.value_or(1), real_dtype(x.dtype()), a.device()));
}

Array sum(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("sum");
  return accumulate(Combiner::sum, a, axes, options, 0);
}

Array prod(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("prod");
  return accumulate(Combiner::prod, a, axes, options, 1);
}

Array min(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("min");
  return ops::reduce(Combiner::min, converted(a, options), axes, options.keepdims);
}

Array max(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("max");
  return ops::reduce(Combiner::max, converted(a, options), axes, options.keepdims);
}

Array argmin(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("argmin");
  return ops::reduce(Combiner::argmin, converted(a, options), axes, options.keepdims);
}

Array argmax(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("argmax");
  return ops::reduce(Combiner::argmax, converted(a, options), axes, options.keepdims);
}

Array any(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("any");
  return ops::reduce(Combiner::max, converted(a, options).astype(bool_), axes, options.keepdims,
                     false);
}

Array all(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("all");
  return ops::reduce(Combiner::min, converted(a, options).astype(bool_), axes, options.keepdims,
                     true);
}

Array mean(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("mean");
  const auto real_mean = [&](const Array& part) {
    return ops::reduce(Combiner::mean, part, axes, options.keepdims, ops::not_a_number);
  };
  return ops::on_each_part(widened(converted(a, options)), real_mean)
      .astype(options.dtype.value_or(mean_dtype(a.dtype())));
}

}  // namespace sinter
