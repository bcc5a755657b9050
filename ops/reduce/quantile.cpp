#include <sinter/order.hpp>
#include <sinter/quantile.hpp>
#include <sinter/statistics.hpp>

#include "graph/tape.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/rows.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using ops::real_only;

enum class Nans : std::uint8_t { spread, skipped };

bool picks_an_element(QuantileMethod method) {
  return method != QuantileMethod::linear && method != QuantileMethod::midpoint;
}

// The sum rounds only once, and where it overflows the halves are exact.
Array midpoint(const Array& a, const Array& b) {
  if (graph::is_complex(a.dtype())) {
    return make_complex(midpoint(real(a), real(b)), midpoint(imag(a), imag(b)));
  }
  return where(isinf(a + b), a * 0.5 + b * 0.5, (a + b) * 0.5);
}

// Working from the nearer end keeps the result between the two, and rising with `share`.
Array interpolate(const Array& a, const Array& b, const Array& share) {
  const Array ahead = share.astype(a.dtype());
  const Array behind = (1 - share).astype(a.dtype());
  const Array gap = b - a;
  const Array between = where(isfinite(gap), where(share < 0.5, a + gap * ahead, b - gap * behind),
                              a * behind + b * ahead);
  return where(a == b, a, between);
}

// From each sorted row, the values at `ranks`, which may be fractions.
Array at_ranks(const Array& sorted, const Array& ranks, QuantileMethod method) {
  const auto element = [&](const Array& rank) {
    return ops::look_up_in_rows(sorted, clip(rank.astype(int64), 0, sorted.shape(1) - 1));
  };
  if (method == QuantileMethod::lower) return element(floor(ranks));
  if (method == QuantileMethod::higher) return element(ceil(ranks));
  if (method == QuantileMethod::nearest) return element(round(ranks));
  const Array below = ops::widened(element(floor(ranks)));
  const Array above = ops::widened(element(ceil(ranks)));
  const Array between = method == QuantileMethod::midpoint
                            ? midpoint(below, above)
                            : interpolate(below, above, ranks - floor(ranks));
  return between.astype(ops::mean_dtype(sorted.dtype()));
}

// Levels, as one row, out of 1 or 100.
struct Shares {
  Array levels;
  double whole;

  // Where each lies among the ranks from 0 to `last`. A level such as 0.29 is rounded already, so
  // the nearest that float64 has to an element, or to half-way between two, means exactly that.
  Array ranks(const Operand& last) const {
    const Array near = levels / whole * last;
    const Array mark = round(2 * near) * 0.5;
    return where(mark * whole / last == levels, mark, near);
  }
};

// A row of results for each row, with a column for each of `shares`.
Array of_rows(const Array& rows, const Shares& shares, QuantileMethod method, Nans nans) {
  const DType dtype = rows.dtype();
  if (rows.shape(1) == 0) {
    if (picks_an_element(method) && !graph::is_inexact(dtype)) {
      fail<ShapeError>("there is no element to pick, and {} has no NaN", dtype);
    }
    return ops::fill({rows.shape(0), shares.levels.size()}, ops::not_a_number,
                     ops::mean_dtype(dtype), rows.device());
  }
  const Array sorted = sort(rows);
  if (nans == Nans::skipped && graph::is_inexact(dtype)) {
    // A row without numbers has only NaN to give.
    const Array numbers = count_nonzero(!isnan(sorted), 1, {.keepdims = true});
    return at_ranks(sorted, shares.ranks(maximum(numbers - 1, 0)), method);
  }
  Array values = at_ranks(sorted, shares.ranks(rows.shape(1) - 1), method);
  if (!graph::is_inexact(dtype)) return values;
  const Array last = sorted(indexing::_, Slice{-1, rows.shape(1)});
  return where(isnan(last), last, values);
}

// A single level needs no upload.
Array as_row(const std::vector<double>& levels, double whole, Device device) {
  for (const double level : levels) {
    const bool in_range = level >= 0 && level <= whole;
    if (!in_range) fail<ValueError>("q is {}, not from 0 to {}", level, whole);
  }
  if (levels.size() == 1) return ops::fill({1, 1}, levels[0], float64, device);
  return ops::upload_to(device, levels, {1, levels.size()});
}

Array at_levels(const Array& a, const Levels& levels, double whole, const Axes& axes,
                QuantileOptions options, Nans nans) {
  const graph::AxisSet reduced = graph::resolve_axes(axes, a.shape().size());
  const Shape shape =
      graph::extended(levels.shape(), graph::reduced_shape(a.shape(), reduced, options.keepdims));
  const Shares shares{as_row(levels.values(), whole, a.device()), whole};
  return reshape(transpose(of_rows(ops::as_rows(a, reduced), shares, options.method, nans)), shape);
}

Array middle(const Array& a, const Axes& axes, ReduceOptions options, Nans nans) {
  return at_levels(ops::converted(a, options), 0.5, 1, axes,
                   {.keepdims = options.keepdims, .method = QuantileMethod::midpoint}, nans);
}

}  // namespace

Levels::Levels(const Array& levels) : shape_(levels.shape()) {
  const ApiScope scope("quantile");
  if (graph::is_watched(levels)) graph::refuse_derivative("its levels are read to the host");
  values_ = real_only(levels).to_vector<double>();
}

Array median(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("median");
  return middle(a, axes, options, Nans::spread);
}

Array nanmedian(const Array& a, const Axes& axes, ReduceOptions options) {
  const ApiScope scope("nanmedian");
  return middle(ops::converted_with_nan(a, options), axes, options, Nans::skipped);
}

Array quantile(const Array& a, const Levels& q, const Axes& axes, QuantileOptions options) {
  const ApiScope scope("quantile");
  return at_levels(real_only(a), q, 1, axes, options, Nans::spread);
}

Array nanquantile(const Array& a, const Levels& q, const Axes& axes, QuantileOptions options) {
  const ApiScope scope("nanquantile");
  return at_levels(real_only(a), q, 1, axes, options, Nans::skipped);
}

Array percentile(const Array& a, const Levels& q, const Axes& axes, QuantileOptions options) {
  const ApiScope scope("percentile");
  return at_levels(real_only(a), q, 100, axes, options, Nans::spread);
}

Array nanpercentile(const Array& a, const Levels& q, const Axes& axes, QuantileOptions options) {
  const ApiScope scope("nanpercentile");
  return at_levels(real_only(a), q, 100, axes, options, Nans::skipped);
}

}  // namespace sinter
