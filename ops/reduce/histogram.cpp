#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include <sinter/cutting.hpp>
#include <sinter/eval.hpp>
#include <sinter/histogram.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/order.hpp>
#include <sinter/statistics.hpp>

#include "backend/api/reclaim.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/update.hpp"
#include "ops/reduce/reduction.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// What each element adds to its bin.
Array amounts(const Array& a, const std::optional<Array>& weights) {
  if (!weights) return ops::constant(1, int64, a.device());
  if (weights->shape() != a.shape()) {
    fail<ShapeError>("weights of shape {} need the array's shape {}", weights->shape(), a.shape());
  }
  return flatten(*weights).astype(graph::total_dtype(weights->dtype()));
}

// Threads that add to one address wait for each other, so a GPU fills many copies of few bins.
std::int64_t copies_of(std::int64_t bins, const Array& indices) {
  constexpr std::int64_t enough_addresses = 1 << 16;
  if (indices.device() == Device::cpu() || bins == 0) return 1;
  const std::int64_t wanted = std::min(indices.size() / 16, enough_addresses) / bins;
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted) | 1));
}

// The sum of the `amounts` for each of `bins`, given a vector of `indices` below that. Floats give
// double precision.
Array tally(const Array& indices, std::int64_t bins, const Array& amounts) {
  const std::int64_t copies = copies_of(bins, indices);
  const Array copy = ops::positions_up_to(indices.size(), indices.device()) & (copies - 1);
  const DType given = amounts.dtype();
  const DType dtype = graph::is_inexact(given) ? result_type(given, float64) : given;
  const Array zeros = ops::fill({bins * copies}, 0, dtype, indices.device());
  const ops::Selection places = ops::select_in_vector(indices * copies + copy, true);
  const Array sums = dtype != given ? ops::add_each(zeros, places, amounts.astype(dtype))
                                    : ops::write(zeros, places, amounts, graph::Op::add);
  return copies == 1 ? sums : sum(reshape(sums, {bins, copies}), 1);
}

MinMaxResult evaluated_ends(const Array& a) {
  // Computed anew, an element might differ from the one that was measured.
  eval(a);
  MinMaxResult ends = minmax(a);
  eval(ends.min, ends.max);
  return ends;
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

Array equal_edges(const Array& a, std::int64_t bins, const Interval& wanted) {
  constexpr std::int64_t most_bins = 1 << 30;
  if (bins < 1 || bins > most_bins) fail<ValueError>("bins is {}, not from 1 to 2^30", bins);
  backend::require_host_room(2 * bins * itemsize(float64));
  const auto& given = wanted.ends();
  const Ends range = given ? Ends{given->first, given->second} : extent_of(a);
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    fail<ValueError>("the range {} to {} is not finite and ascending; give one that is", range.low,
                     range.high);
  }
  const DType dtype = graph::compute_dtype(ops::mean_dtype(a.dtype()));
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
  return ops::upload_to(a.device(), edges, {bins + 1}).astype(dtype);
}

HistogramResult between(const Array& a, const Array& edges, const HistogramOptions& options) {
  const Array x = flatten(a);
  const std::int64_t bins = edges.size() - 1;
  // Two more bins catch what lies below and above, and NaN.
  const Array bin = where(x == edges(-1), bins, searchsorted(edges, x, {.side = Side::right}));
  Array added = amounts(a, options.weights);
  // A density does not depend on the weights' scale, so their totals need not overflow.
  if (options.density && graph::real_dtype(added.dtype()) == float64)
    added = ops::scaled(added, 1 / ops::unit_along(where(bin > 0 && bin <= bins, added, 0), 0));
  const Array counts = tally(bin, bins + 2, added)(Slice{1, -1});
  if (options.density) return {counts / diff(edges.astype(float64)) / sum(counts), edges};
  if (!options.weights) return {counts, edges};
  return {counts.astype(graph::total_dtype(options.weights->dtype())), edges};
}

}  // namespace

Array bincount(const Array& a, const BincountOptions& options) {
  const ApiScope scope("bincount");
  if (graph::is_inexact(a.dtype())) {
    fail<DTypeError>("needs integers, not {}; convert with astype, or call histogram", a.dtype());
  }
  if (a.ndim() != 1) fail<ShapeError>("shape {} must have one axis; flatten it", a.shape());
  if (options.minlength < 0) fail<ValueError>("minlength is negative: {}", options.minlength);
  if (options.minlength > graph::max_elements) {
    fail<LimitError>("a minlength of {} is too many bins", options.minlength);
  }
  Array added = amounts(a, options.weights);
  if (options.weights && !graph::is_inexact(added.dtype())) added = added.astype(float64);
  if (a.size() == 0) return tally(a.astype(int64), options.minlength, added);
  const auto [low, high] = evaluated_ends(a);
  if (low.item<double>() < 0) fail<ValueError>("{} is negative", low.item<std::int64_t>());
  if (high.item<double>() >= static_cast<double>(graph::max_elements)) {
    fail<LimitError>("{} would need too many bins", high.item<std::uint64_t>());
  }
  return tally(a.astype(int64), std::max(high.item<std::int64_t>() + 1, options.minlength), added);
}

HistogramResult histogram(const Array& a, std::int64_t bins, const HistogramOptions& options) {
  const ApiScope scope("histogram");
  return between(a, equal_edges(ops::real_only(a), bins, options.range), options);
}

HistogramResult histogram(const Array& a, const Array& edges, const HistogramOptions& options) {
  const ApiScope scope("histogram");
  if (options.range.ends()) fail<ValueError>("edges settle the range; give one or the other");
  if (ops::real_only(edges).ndim() != 1 || edges.size() < 2) {
    fail<ShapeError>("edges of shape {} must be a vector of at least two", edges.shape());
  }
  if (!all(edges(Slice{0, -1}) <= edges(Slice{1, edges.size()}))) {
    fail<ValueError>("the edges must ascend, and none may be NaN");
  }
  return between(ops::real_only(a), edges, options);
}

}  // namespace sinter
