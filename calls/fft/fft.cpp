#include <algorithm>
#include <cmath>

#include <sinter/fft.hpp>
#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/region.hpp>

#include "backend/api/lock_of.hpp"
#include "calls/fft/call.hpp"
#include "ops/core/precision.hpp"
#include "ops/core/selection.hpp"

namespace sinter::fft {
namespace {

using namespace graph;
using calls::Fourier;
using enum Fourier::Kind;

// An axis of a transform.
struct Direction {
  std::int64_t axis;
  std::int64_t points;
};
using Directions = std::vector<Direction>;

bool is_real(Fourier::Kind kind) { return kind == from_real || kind == to_real; }

// The axes in the order given, in which a real one comes last.
Directions directions_of(const Array& a, const AxesOptions& options, Fourier::Kind kind) {
  const bool has_shape = !options.shape.empty();
  Shape axes;
  if (options.axes.is_all()) {
    const std::int64_t count = has_shape ? std::ssize(options.shape) : a.ndim();
    for (std::int64_t axis = -count; axis < 0; ++axis) axes.push_back(axis);
  } else {
    axes = Shape(options.axes);
  }
  resolve_axes(axes, a.shape().size());  // Refuses an axis listed twice.
  if (has_shape && options.shape.size() != axes.size())
    fail<ShapeError>("the shape {} does not have a length for each of the axes {}", options.shape,
                     axes);
  if (is_real(kind) && axes.empty()) fail<ShapeError>("a real transform needs an axis");

  Directions directions;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = static_cast<std::int64_t>(resolve_axis(axes[i], a.shape().size()));
    std::int64_t points = a.shape(axis);
    if (!has_shape && kind == to_real && i + 1 == axes.size()) points = 2 * (points - 1);
    if (has_shape && options.shape[i] != -1) points = options.shape[i];
    if (points < 1) {
      fail<ValueError>("axis {} of shape {} would have {} points, but needs at least 1", axis,
                       a.shape(), points);
    }
    directions.push_back({axis, points});
  }
  return directions;
}

Array with_extent(const Array& a, std::int64_t axis, std::int64_t extent) {
  if (extent == a.shape(axis)) return a;
  if (extent < a.shape(axis))
    return a(ops::along_axis(static_cast<std::size_t>(axis), Slice{0, extent}));
  std::vector widths(a.shape().size(), PadWidth(0, 0));
  widths[static_cast<std::size_t>(axis)].after = extent - a.shape(axis);
  return pad(a, widths);
}

// In the spectrum of a real array, the first slab along the halved axis is its own mirror image,
// conjugated, and so is the last if the length is even. NumPy ignores whatever breaks that
// symmetry, but cuFFT's result is then undefined. The derivative of any spectrum breaks it.
Array made_hermitian(Array spectrum, const Directions& directions) {
  const auto [halved, points] = directions.back();
  const Subscript ends =
      ops::along_axis(static_cast<std::size_t>(halved),
                      points % 2 == 0 ? Slice(0, indexing::_, points / 2) : Slice(0, 1));
  Shape others;
  for (const Direction& other : std::span(directions).first(directions.size() - 1))
    others.push_back(other.axis);
  const Array slabs = spectrum(ends);
  if (others.empty()) {
    spectrum.at(ends) = real(slabs).astype(slabs.dtype());
  } else {
    const Array halves = ops::on_each_part(slabs, [](const Array& part) { return 0.5 * part; });
    spectrum.at(ends) = halves + conj(roll(flip(halves, others), 1, others));
  }
  return spectrum;
}

// The libraries take neighbouring axes, with the whole batch on one side of them.
bool lie_as_libraries_want(const Array& a, const Shape& axes) {
  const auto is_gap = [](std::int64_t one, std::int64_t next) { return next != one + 1; };
  const auto is_one = [](std::int64_t extent) { return extent == 1; };
  const std::int64_t* first = a.shape().begin() + axes[0];
  return std::ranges::adjacent_find(axes, is_gap) == axes.end() &&
         (std::all_of(a.shape().begin(), first, is_one) ||
          std::all_of(first + axes.size(), a.shape().end(), is_one));
}

Array call_over(const Array& a, const Shape& axes, const Fourier& call) {
  if (!lie_as_libraries_want(a, axes)) {
    Shape last;
    for (std::int64_t axis = a.ndim() - std::ssize(axes); axis < a.ndim(); ++axis)
      last.push_back(axis);
    return moveaxis(call_over(moveaxis(a, axes, last), last, call), last, axes);
  }
  Shape shape = a.shape();
  const std::span extents(shape.begin(), shape.end());
  const std::span own = extents.subspan(static_cast<std::size_t>(axes[0]), axes.size());
  const std::int64_t outer = element_count(std::span(extents.begin(), own.begin()));
  const std::int64_t inner = element_count(std::span(own.end(), extents.end()));
  const Array result = make_call(call, {reshape(a, extended(extended({outer}, own), {inner}))})[0];
  shape[static_cast<std::size_t>(axes[0]) + axes.size() - 1] = result.shape(-2);
  return reshape(result, shape);
}

Array call_over(const Array& a, const Directions& directions, Fourier::Kind kind) {
  Shape axes, lengths;
  for (const auto [axis, points] : directions) {
    axes.push_back(axis);
    lengths.push_back(points);
  }
  return call_over(a, axes, Fourier(kind, lengths));
}

// `a` has the extents that the transform takes. The calls take a few axes at a time.
Array unscaled(const Array& a, Directions directions, Fourier::Kind kind) {
  if (is_real(kind) && directions.back().points == 1) {
    return kind == to_real
               ? real(unscaled(a, directions, inverse))
               : unscaled(a.astype(result_type(a.dtype(), complex64)), directions, forward);
  }
  std::erase_if(directions, [](const Direction& one) { return one.points == 1; });
  if (directions.empty()) return a;
  std::ranges::sort(directions.begin(), directions.end() - (is_real(kind) ? 1 : 0), {},
                    &Direction::axis);
  const auto split =
      directions.end() - std::min<std::int64_t>(std::ssize(directions), Fourier::most_axes);
  const Directions earlier(directions.begin(), split), later(split, directions.end());
  if (kind == to_real)
    return call_over(made_hermitian(unscaled(a, earlier, inverse), later), later, kind);
  return unscaled(call_over(a, later, kind), earlier, kind == inverse ? inverse : forward);
}

// Whether a kernel has yet to compute it, as opposed to its being a view of memory or of a call's
// result.
bool is_elementwise_work(const Array& a) {
  const Node* node = Access::node(a).get();
  const backend::DeviceLock::Turn turn(backend::lock_of(a.device()));
  while (is_view(node->primitive)) node = node->operands[0];
  return !is<Stored, Invoke, Result>(node->primitive);
}

Array transform(const Array& a, const AxesOptions& options, Fourier::Kind kind) {
  if (kind == from_real) ops::real_only(a);
  const Directions directions = directions_of(a, options, kind);
  const DType precision = compute_dtype(ops::mean_dtype(a.dtype()));
  Array x = a.astype(kind == from_real ? precision : result_type(precision, complex64));
  double points = 1;
  for (const Direction& one : directions) {
    const bool is_halved = kind == to_real && &one == &directions.back();
    x = with_extent(x, one.axis, is_halved ? one.points / 2 + 1 : one.points);
    points *= static_cast<double>(one.points);
  }

  const bool is_inverse = kind == inverse || kind == to_real;
  const double divisor = options.norm == Norm::ortho                      ? std::sqrt(points)
                         : (options.norm == Norm::backward) == is_inverse ? points
                                                                          : 1;
  if (divisor == 1) return unscaled(x, directions, kind);
  const auto scaled = [&](const Array& z) {
    return ops::on_each_part(z, [&](const Array& part) { return part * (1 / divisor); });
  };
  // An input that has to be computed anyway is scaled for nothing. Otherwise a reader may do it.
  const bool is_computed = kind == to_real || is_elementwise_work(x);
  return is_computed ? unscaled(scaled(x), directions, kind)
                     : scaled(unscaled(x, directions, kind));
}

Array transform(const Array& a, const AxisOptions& options, Fourier::Kind kind) {
  if (options.n && *options.n < 1) fail<ValueError>("n is {}, but must be at least 1", *options.n);
  return transform(a, {options.n ? Shape{*options.n} : Shape(), options.axis, options.norm}, kind);
}

AxesOptions in_plane(AxesOptions options) {
  if (options.axes.is_all()) options.axes = {-2, -1};
  return options;
}

AxisOptions reversed(AxisOptions options) {
  if (options.norm != Norm::ortho)
    options.norm = options.norm == Norm::forward ? Norm::backward : Norm::forward;
  return options;
}

}  // namespace

Array fft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("fft");
  return transform(a, options, forward);
}

Array ifft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("ifft");
  return transform(a, options, inverse);
}

Array rfft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("rfft");
  return transform(a, options, from_real);
}

Array irfft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("irfft");
  return transform(a, options, to_real);
}

Array hfft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("hfft");
  return transform(conj(a), reversed(options), to_real);
}

Array ihfft(const Array& a, const AxisOptions& options) {
  const ApiScope scope("ihfft");
  return conj(transform(a, reversed(options), from_real));
}

Array fft2(const Array& a, const AxesOptions& options) {
  const ApiScope scope("fft2");
  return transform(a, in_plane(options), forward);
}

Array ifft2(const Array& a, const AxesOptions& options) {
  const ApiScope scope("ifft2");
  return transform(a, in_plane(options), inverse);
}

Array fftn(const Array& a, const AxesOptions& options) {
  const ApiScope scope("fftn");
  return transform(a, options, forward);
}

Array ifftn(const Array& a, const AxesOptions& options) {
  const ApiScope scope("ifftn");
  return transform(a, options, inverse);
}

Array rfft2(const Array& a, const AxesOptions& options) {
  const ApiScope scope("rfft2");
  return transform(a, in_plane(options), from_real);
}

Array irfft2(const Array& a, const AxesOptions& options) {
  const ApiScope scope("irfft2");
  return transform(a, in_plane(options), to_real);
}

Array rfftn(const Array& a, const AxesOptions& options) {
  const ApiScope scope("rfftn");
  return transform(a, options, from_real);
}

Array irfftn(const Array& a, const AxesOptions& options) {
  const ApiScope scope("irfftn");
  return transform(a, options, to_real);
}

}  // namespace sinter::fft
