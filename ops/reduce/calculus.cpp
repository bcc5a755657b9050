#include <cmath>

#include <sinter/calculus.hpp>
#include <sinter/cutting.hpp>
#include <sinter/indexing.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>

#include "ops/core/listed_axes.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/require.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using indexing::_;
using ops::look_up;

// The lines through ascending points. Beyond the ends they are level.
Array along_lines(const Array& x, const Array& xp, const Array& fp) {
  const std::int64_t last = xp.size() - 1;
  const Array from = searchsorted(xp(Slice{1, _}), x, {.side = Side::right});
  const Array to = minimum(from + 1, last);
  const Array x0 = look_up(xp, from), x1 = look_up(xp, to);
  return ops::on_each_part(fp, [&](const Array& heights) {
    const Array f0 = look_up(heights, from), f1 = look_up(heights, to);
    const Array slope = (f1 - f0) / (x1 - x0);
    const Array forward = slope * (x - x0) + f0;
    // From an infinite point, only the other end of the line gives an answer.
    const Array backward = where(f0 == f1, f0, slope * (x - x1) + f1);
    const Array between = where(isnan(forward), backward, forward);
    return where(isnan(x), x, where(x <= x0 || from == last, f0, between));
  });
}

// The same for points that repeat, in any order.
Array along_periodic_lines(const Array& x, const Array& xp, const Array& fp, double period) {
  const Array order = argsort(xp % period);
  const Array places = look_up(xp % period, order);
  const Slice first{0, 1}, last{-1, _};
  return along_lines(x % period,
                     concatenate({places(last) - period, places, places(first) + period}),
                     pad(look_up(fp, order), 1, {.mode = PadMode::wrap}));
}

// A vector, shaped to broadcast along `axis` of an array that has `ndim`.
Array stood_along(const Array& vector, std::size_t axis, std::size_t ndim) {
  return reshape(vector, graph::extended(vector.size(), graph::filled(ndim - 1 - axis, 1)));
}

// The distances between coordinates. Those of 64-bit integers are exact until they are converted.
Array gaps_between(const Array& coordinates, std::int64_t axis) {
  if (graph::is_inexact(coordinates.dtype())) return diff(ops::widened(coordinates), 1, axis);
  return diff(coordinates.astype(int64), 1, axis).astype(float64);
}

// The lines along one axis of an array, and the distances between their samples.
class Samples {
 public:
  Samples(const Array& f, std::size_t axis, const Operand& spacing)
      : f_(f), axis_(static_cast<std::int64_t>(axis)) {
    Array given = ops::real_only(ops::in_own_dtype(spacing, f.device()));
    if (given.ndim() > 0) {
      if (given.shape() != Shape{f.shape(axis_)}) {
        fail<ShapeError>("coordinates of shape {} do not match axis {} of shape {}", given.shape(),
                         axis, f.shape());
      }
      given = stood_along(gaps_between(given, 0), axis, f.shape().size());
    }
    gaps_ = given.astype(graph::real_dtype(f.dtype()));
  }

  Array derivative(int edge_order) const {
    const Array first = edge_order == 1 ? slope({0, 1}) : at_end({0, 1}, {1, 2});
    const Array last = edge_order == 1 ? slope({-1, _}) : at_end({-1, _}, {-2, -1});
    return concatenate({first, inside(), last}, axis_);
  }

 private:
  // These two take some of the intervals between samples.
  Array gap(Slice which) const { return gaps_.ndim() == 0 ? gaps_ : gaps_(which); }
  Array slope(Slice which) const {
    const auto ends = [&](Slice all) { return take(take(f_, all, axis_), which, axis_); };
    return (ends({1, _}) - ends({_, -1})) / gap(which);
  }

  // The slope of the parabola through each sample and its neighbours.
  Array inside() const {
    const Slice behind{_, -1}, ahead{1, _};
    const Array span = gap(behind) + gap(ahead);
    Array even = (take(f_, Slice{2, _}, axis_) - take(f_, Slice{_, -2}, axis_)) / span;
    if (gaps_.ndim() == 0) return even;
    const Array uneven = slope(behind) * (gap(ahead) / span) + slope(ahead) * (gap(behind) / span);
    // Midway between its neighbours a sample has no say, even if it is NaN.
    return where(gap(behind) == gap(ahead), even, uneven);
  }

  // Likewise for the three samples at an end.
  Array at_end(Slice outer, Slice inner) const {
    return slope(outer) + (slope(outer) - slope(inner)) * (gap(outer) / (gap(outer) + gap(inner)));
  }

  Array f_;
  std::int64_t axis_;
  Array gaps_;
};

}  // namespace

Array interp(const Operand& x, const Array& xp, const Array& fp, const InterpOptions& options) {
  const ApiScope scope("interp");
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0) {
    fail<ShapeError>("xp and fp have shapes {} and {}, but must be vectors of one length above 0",
                     xp.shape(), fp.shape());
  }
  const DType dtype = result_type(fp.dtype(), float64);
  const Array at = ops::real_only(ops::in_own_dtype(x, xp.device())).astype(float64);
  const Array places = ops::real_only(xp).astype(float64);
  if (const std::optional period = options.period) {
    if (*period == 0 || !std::isfinite(*period)) fail<ValueError>("the period is {}", *period);
    if (options.left || options.right) fail<ValueError>("a period leaves no left and right");
    return along_periodic_lines(at, places, fp.astype(dtype), std::abs(*period));
  }
  const auto beyond = [&](const Operand& value) {
    const Array given = ops::in_own_dtype(value, xp.device());
    return (graph::is_complex(dtype) ? given : ops::real_only(given)).astype(dtype);
  };
  Array values = along_lines(at, places, fp.astype(dtype));
  if (options.left) values = where(at < places(0), beyond(*options.left), values);
  if (options.right) values = where(at > places(-1), beyond(*options.right), values);
  return ops::require(places(0) <= places(-1), "xp must ascend; flip or sort it, and fp with it",
                      values);
}

std::vector<Array> gradient(const Array& f, const GradientOptions& options) {
  const ApiScope scope("gradient");
  const std::vector<std::size_t> axes = ops::listed_axes(options.axes, f.shape().size());
  const int order = options.edge_order;
  if (order != 1 && order != 2) fail<ValueError>("edge_order is {}, not 1 or 2", order);
  std::vector<Operand> spacing = options.spacing;
  if (spacing.empty()) spacing.emplace_back(1);
  const bool is_shared =
      spacing.size() == 1 && (spacing[0].scalar() || spacing[0].array()->ndim() == 0);
  if (!is_shared && spacing.size() != axes.size()) {
    fail<ShapeError>("{} spacings do not match {} axes; give one distance, or a spacing for each",
                     spacing.size(), axes.size());
  }
  const Array wide = ops::widened(f);
  std::vector<Array> derivatives;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (f.shape()[axes[i]] <= order) {
      fail<ShapeError>("axis {} of shape {} needs at least {} samples for an edge_order of {}",
                       axes[i], f.shape(), order + 1, order);
    }
    const Samples samples(wide, axes[i], spacing[is_shared ? 0 : i]);
    derivatives.push_back(samples.derivative(order).astype(ops::mean_dtype(f.dtype())));
  }
  return derivatives;
}

Array trapezoid(const Array& y, const TrapezoidOptions& options) {
  const ApiScope scope("trapezoid");
  const std::int64_t axis = options.axis;
  const std::size_t along = graph::resolve_axis(axis, y.shape().size());
  const DType dtype = ops::mean_dtype(result_type(y.dtype(), options.x.value_or(y).dtype()));
  const Array halves = ops::scaled(ops::widened(y.astype(dtype)), 0.5);
  const Array heights = take(halves, Slice{1, _}, axis) + take(halves, Slice{_, -1}, axis);
  if (!options.x) return sum(ops::scaled(heights, options.dx), axis).astype(dtype);
  const Array& x = *options.x;
  const bool is_vector = x.ndim() == 1;
  if ((!is_vector && x.ndim() != y.ndim()) || x.shape(is_vector ? 0 : axis) != y.shape(axis)) {
    fail<ShapeError>("coordinates of shape {} do not match axis {} of shape {}", x.shape(), axis,
                     y.shape());
  }
  const Array widths =
      is_vector ? stood_along(gaps_between(x, 0), along, y.shape().size()) : gaps_between(x, axis);
  return sum(heights * widths.astype(heights.dtype()), axis).astype(dtype);
}

}  // namespace sinter
