#include <algorithm>
#include <cmath>
#include <limits>

#include <sinter/creation.hpp>
#include <sinter/cutting.hpp>
#include <sinter/eval.hpp>
#include <sinter/histogram.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/statistics.hpp>

#include "backend/api/reclaim.hpp"
#include "graph/base/wide.hpp"
#include "graph/composite.hpp"
#include "ops/core/lookup.hpp"
#include "ops/reduce/reduction.hpp"
#include "ops/reduce/tally.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;
using ops::evaluated_ends;
using ops::tally;

// What each element adds to its bin.
Array amounts(const Array& a, const std::optional<Array>& weights) {
  if (!weights) return ops::constant(1, int64, a.device());
  if (weights->shape() != a.shape()) {
    fail<ShapeError>("weights of shape {} need the array's shape {}", weights->shape(), a.shape());
  }
  return flatten(*weights).astype(graph::total_dtype(weights->dtype()));
}

struct Ends {
  double low;
  double high;
};

Ends extent_of(const Array& a) {
  if (a.size() == 0) return {0, 1};
  const auto [low, high] = evaluated_ends(a);
  return {low.item<double>(), high.item<double>()};
}

// NumPy's edges to the last bit, since they decide the bins of the elements that lie on them.
template <class T>
std::vector<double> spaced_as(Ends range, std::int64_t bins) {
  const T margin = range.low == range.high ? T(0.5) : T(0);
  const T low = static_cast<T>(range.low) - margin;
  const T high = static_cast<T>(range.high) + margin;
  const T headroom = std::isinf(high - low) ? 2 : 1;
  const T step = (high / headroom - low / headroom) / static_cast<T>(bins);
  std::vector<double> edges(static_cast<std::size_t>(bins) + 1, high);
  for (std::size_t i = 0; i + 1 < edges.size(); ++i)
    edges[i] = (static_cast<T>(i) * step + low / headroom) * headroom;
  return edges;
}

DType dtype_of_edges(const Array& a) { return graph::compute_dtype(ops::mean_dtype(a.dtype())); }

constexpr std::int64_t most_bins = 1 << 30;

void check_bin_count(std::int64_t bins) {
  if (bins < 1 || bins > most_bins) fail<ValueError>("bins is {}, not from 1 to 2^30", bins);
}

std::vector<double> equal_edges(const Array& a, std::int64_t bins, const Interval& wanted,
                                DType dtype) {
  check_bin_count(bins);
  backend::require_host_room(3 * bins * itemsize(float64));
  const auto& given = wanted.ends();
  const Ends range = given ? Ends{given->first, given->second} : extent_of(a);
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    fail<ValueError>("the range {} to {} is not finite and ascending; give one that is", range.low,
                     range.high);
  }
  std::vector<double> edges =
      dtype == float32 && !given ? spaced_as<float>(range, bins) : spaced_as<double>(range, bins);
  if (dtype == float32) {
    for (double& edge : edges) edge = static_cast<float>(edge);
  }
  const auto is_no_bin = [](double low, double high) {
    return low >= high || !std::isfinite(high - low);
  };
  if (std::ranges::adjacent_find(edges, is_no_bin) != edges.end()) {
    fail<ValueError>("{} cannot cut the range {} to {} into {} bins", dtype, range.low, range.high,
                     bins);
  }
  return edges;
}

// For each element, how many of the edges it has reached, though the last must be passed. So 0 and
// one more than the bins stand for what lies outside them, and for NaN.
Array edges_reached(const Array& x, const Array& edges) {
  return where(x == edges(-1), edges.size() - 1, searchsorted(edges, x, {.side = Side::right}));
}

// The same for equal bins. Arithmetic finds the nearest edge, and one comparison the side of it.
// That is exact if each edge is found to be nearest to itself, since rounding keeps the order.
template <class T>
std::optional<Array> equal_edges_reached(const Array& x, std::vector<T> edges) {
  const T low = edges.front();
  const auto bins = static_cast<T>(edges.size() - 1);
  const T scale = bins / (edges.back() - low);
  if (!std::isnormal(scale)) return std::nullopt;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const double nearest = std::floor(std::fmin((edges[i] - low) * scale + T(0.5), bins));
    if (nearest != static_cast<double>(i)) return std::nullopt;
  }
  edges.back() = std::nextafter(edges.back(), std::numeric_limits<T>::infinity());
  const Array table = ops::upload_to(x.device(), edges, {std::ssize(edges)});
  const Array value = x.astype(dtype_of<T>);
  const Array nearest =
      clip(((value - low) * scale + T(0.5)).astype(int32), 0, std::ssize(edges) - 1);
  return (nearest + (value >= ops::look_up(table, nearest.astype(int64)))).astype(int64);
}

// The edges along one coordinate, and how many of them each element has reached.
struct Binning {
  Array edges;
  Array reached;
};

// The host has spaced `edges` from the least of `a` to its greatest, with which they move.
Array spanning(const Array& a, const Array& edges) {
  if (!graph::is_watched(a)) return edges;
  const auto vjp = [](const graph::Adjoint& at) -> graph::Cotangents {
    const Array g = at.cotangent(),
                share = ops::positions_up_to(g.size(), g.device()) / (g.size() - 1);
    return {sum(g * (1 - share)), sum(g * share)};
  };
  return graph::with_rule([edges](const Array& /*low*/, const Array& /*high*/) { return edges; },
                          vjp, min(a), max(a));
}

Binning in_equal_bins(const Array& a, std::int64_t bins, const Interval& range, DType dtype) {
  const std::vector<double> wide = equal_edges(ops::real_only(a), bins, range, dtype);
  const auto binning = [&]<class T>(const std::vector<T>& spaced) -> Binning {
    const Array edges = ops::upload_to(a.device(), spaced, {bins + 1});
    const std::optional bin = equal_edges_reached(flatten(a), spaced);
    return {range.ends() ? edges : spanning(a, edges),
            bin ? *bin : edges_reached(flatten(a), edges)};
  };
  return dtype == float32 ? binning(std::vector<float>(wide.begin(), wide.end())) : binning(wide);
}

Binning between_edges(const Array& a, const Array& edges, const Interval& range) {
  if (range.ends()) fail<ValueError>("edges settle the range; give one or the other");
  if (ops::real_only(edges).ndim() != 1 || edges.size() < 2) {
    fail<ShapeError>("edges of shape {} must be a vector of at least two", edges.shape());
  }
  if (!all(edges(Slice{0, -1}) <= edges(Slice{1, edges.size()}))) {
    fail<ValueError>("the edges must ascend, and none may be NaN");
  }
  return {edges, edges_reached(flatten(ops::real_only(a)), edges)};
}

// Most labels are small, so one pass usually counts them, and finds the largest too. A bin at each
// end catches the rest.
std::optional<Array> count_small_labels(const Array& a, std::int64_t minlength) {
  constexpr std::int64_t room = 4094;
  constexpr std::int64_t worth_a_guess = 1 << 16;
  if (a.ndim() > 1 || a.size() < worth_a_guess || minlength > room) return std::nullopt;
  const Array counts = tally(clip(a.astype(int64), -1, room) + 1, room + 2);
  const Array ends = ops::positions_up_to(room + 2, a.device());
  const Array last = max(where(counts > 0, where(ends == 0, room + 1, ends), 0));
  eval(counts, last);
  const auto length = last.item<std::int64_t>();
  if (length > room) return std::nullopt;
  return counts(Slice{1, 1 + std::max(length, minlength)});
}

// The total in each of `bins`, which count from 1. Bin 0 and the one past the last are dropped.
Array totals_in(const Array& bin, std::int64_t bins, Array added, bool for_a_density) {
  // A density does not depend on the weights' scale, so their totals need not overflow.
  if (for_a_density && graph::real_dtype(added.dtype()) == float64)
    added = ops::scaled(added, 1 / ops::unit_along(where(bin > 0 && bin <= bins, added, 0), 0));
  return tally(bin, bins + 2, added)(Slice{1, -1});
}

HistogramResult counted(const Array& a, const Binning& binning, const HistogramOptions& options) {
  const auto& [edges, bin] = binning;
  const Array counts =
      totals_in(bin, edges.size() - 1, amounts(a, options.weights), options.density);
  if (options.density) return {counts / diff(edges.astype(float64)) / sum(counts), edges};
  if (!options.weights) return {counts, edges};
  return {counts.astype(graph::total_dtype(options.weights->dtype())), edges};
}

// How many bins there are along each of `ndim` coordinates.
Shape grid_of(const std::vector<Operand>& bins, std::size_t ndim) {
  if (bins.size() != 1 && bins.size() != ndim) {
    fail<ShapeError>("{} kinds of bins do not match {} coordinates; give one, or one for each",
                     bins.size(), ndim);
  }
  Shape grid;
  for (std::int64_t total = 1; grid.size() < ndim;) {
    const Operand& own = bins[grid.size() % bins.size()];
    if (own.scalar() && graph::category(*own.scalar()) != graph::Category::integer)
      fail<DTypeError>("a number of bins must be an integer");
    const std::int64_t count = own.array()
                                   ? std::max<std::int64_t>(own.array()->size() - 1, 1)
                                   : static_cast<std::int64_t>(graph::to_wide(*own.scalar()));
    check_bin_count(count);
    total *= count;
    if (total > most_bins) fail<LimitError>("the grid has more than 2^30 bins");
    grid.push_back(count);
  }
  return grid;
}

HistogramddResult in_grid(const std::vector<Array>& coordinates, const Bins& bins,
                          const HistogramddOptions& options) {
  const std::size_t ndim = coordinates.size();
  const Shape grid = grid_of(bins.each(), ndim);
  if (!options.range.empty() && options.range.size() != ndim) {
    fail<ShapeError>("{} ranges do not match {} coordinates", options.range.size(), ndim);
  }
  const Array added = amounts(coordinates[0], options.weights);
  std::vector<Array> all_edges;
  Array place = ops::constant(0, int64, added.device());
  Array is_inside = ops::constant(true, bool_, added.device());
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    const Array& x = coordinates[axis];
    const Operand& own = bins.each()[axis % bins.each().size()];
    const Interval range = options.range.empty() ? Interval() : options.range[axis];
    const auto [edges, reached] =
        own.array()
            ? between_edges(x, *own.array(), range)
            : in_equal_bins(x, grid[axis], range, range.ends() ? float64 : dtype_of_edges(x));
    all_edges.push_back(edges);
    place = place * grid[axis] + (reached - 1);
    is_inside = is_inside && reached > 0 && reached <= grid[axis];
  }
  const Array totals =
      totals_in(where(is_inside, place + 1, 0), graph::element_count(grid), added, options.density);
  Array counts = reshape(totals, grid).astype(result_type(totals.dtype(), float64));
  if (!options.density) return {counts, all_edges};
  counts /= sum(counts);
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    const Array widths = diff(all_edges[axis].astype(float64));
    counts /= reshape(widths, graph::extended(grid[axis], graph::filled(ndim - 1 - axis, 1)));
  }
  return {counts, all_edges};
}

// The counts of labels below `length` in each line along the last axis.
Array tally_lines(const Array& labels, std::int64_t length, const Array& added) {
  if (labels.ndim() == 1) return tally(labels.astype(int64), length, added);
  const Shape batch = graph::batch_of(labels.shape(), 1);
  const Shape shape = graph::extended(batch, length);
  graph::check_shape(shape);
  const Array line = reshape(ops::positions_up_to(graph::element_count(batch), labels.device()),
                             graph::extended(batch, 1));
  const Array places = flatten(line * length + labels.astype(int64));
  return reshape(tally(places, graph::element_count(shape), added), shape);
}

}  // namespace

Array bincount(const Array& a, const BincountOptions& options) {
  const ApiScope scope("bincount");
  if (graph::is_inexact(a.dtype())) {
    fail<DTypeError>("needs integers, not {}; convert with astype, or call histogram", a.dtype());
  }
  if (a.ndim() == 0) fail<ShapeError>("shape () has no axis to count along; flatten it");
  if (options.minlength < 0) fail<ValueError>("minlength is negative: {}", options.minlength);
  if (options.minlength > graph::max_elements) {
    fail<LimitError>("a minlength of {} is too many bins", options.minlength);
  }
  Array added = amounts(a, options.weights);
  if (options.weights && !graph::is_inexact(added.dtype())) added = added.astype(float64);
  if (a.size() == 0) return tally_lines(a, options.minlength, added);
  if (auto counts = options.weights ? std::nullopt : count_small_labels(a, options.minlength))
    return *counts;
  const auto [low, high] = evaluated_ends(a);
  if (low.item<double>() < 0) fail<ValueError>("{} is negative", low.item<std::int64_t>());
  if (high.item<double>() >= static_cast<double>(graph::max_elements)) {
    fail<LimitError>("{} would need too many bins", high.item<std::uint64_t>());
  }
  const Array counts =
      tally_lines(a, std::max(high.item<std::int64_t>() + 1, options.minlength), added);
  eval(counts);  // Later, the caller's memory might hold labels that have no bin.
  return counts;
}

HistogramResult histogram(const Array& a, std::int64_t bins, const HistogramOptions& options) {
  const ApiScope scope("histogram");
  return counted(a, in_equal_bins(a, bins, options.range, dtype_of_edges(a)), options);
}

HistogramResult histogram(const Array& a, const Array& edges, const HistogramOptions& options) {
  const ApiScope scope("histogram");
  return counted(a, between_edges(a, edges, options.range), options);
}

Array histogram_bin_edges(const Array& a, std::int64_t bins, const Interval& range) {
  const ApiScope scope("histogram_bin_edges");
  return in_equal_bins(a, bins, range, dtype_of_edges(a)).edges;
}

HistogramddResult histogramdd(const Array& points, const Bins& bins,
                              const HistogramddOptions& options) {
  const ApiScope scope("histogramdd");
  if (points.ndim() == 1) return in_grid({points}, bins, options);
  if (points.ndim() != 2 || points.shape(1) < 1 || points.shape(1) > max_ndim) {
    fail<ShapeError>("shape {} must have a row for each point, of 1 to {} coordinates",
                     points.shape(), max_ndim);
  }
  return in_grid(unstack(points, 1), bins, options);
}

Histogram2dResult histogram2d(const Array& x, const Array& y, const Bins& bins,
                              const HistogramddOptions& options) {
  const ApiScope scope("histogram2d");
  if (x.ndim() != 1 || x.shape() != y.shape()) {
    fail<ShapeError>("shapes {} and {} must be vectors of one length", x.shape(), y.shape());
  }
  const DType dtype = result_type(x.dtype(), y.dtype());
  const auto [counts, edges] = in_grid({x.astype(dtype), y.astype(dtype)}, bins, options);
  return {counts, edges[0], edges[1]};
}

}  // namespace sinter
