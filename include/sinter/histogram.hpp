// Counting elements into bins. Floating-point weights are added in double precision. On a GPU with
// thousands of bins, their order can vary from run to run.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of `bincount`.
struct BincountOptions {
  std::optional<Array> weights = {};  ///< What each element adds to its bin, in place of 1.
  std::int64_t minlength = 0;         ///< The fewest bins to give.
};

/// How often each integer from 0 to the largest of all occurs in each line along the last axis.
/// Evaluates and waits.
Array bincount(const Array& a, const BincountOptions& options = {});

/// The numbers that bins cover.
class Interval {
 public:
  /// From the smallest element to the largest, which the call waits for.
  Interval() = default;
  /// From `low` to `high`, both included: `{0, 1}`.
  template <RealNumber Low, RealNumber High>
  Interval(Low low, High high)
      : ends_(std::pair(detail::to_double(low), detail::to_double(high))) {}

  /// The ends, if they were given.
  const std::optional<std::pair<double, double>>& ends() const { return ends_; }

 private:
  std::optional<std::pair<double, double>> ends_;
};

/// Options of `histogram`.
struct HistogramOptions {
  Interval range = {};                ///< What equal bins cover.
  std::optional<Array> weights = {};  ///< What each element adds to its bin, in place of 1.
  bool density = false;               ///< Scale the result so that it integrates to 1.
};

/// What `histogram` gives. Each bin holds its lower edge, and the last holds its upper edge too.
struct HistogramResult {
  Array counts;
  Array edges;  ///< One more than there are bins.
};

/// How many elements fall in each of `bins` equal bins. NaN and those outside are left out.
HistogramResult histogram(const Array& a, std::int64_t bins = 10,
                          const HistogramOptions& options = {});
template <class = void>
HistogramResult histogram(const Array& a, const HistogramOptions& options) {
  return histogram(a, 10, options);
}
/// The same between ascending `edges`, which it evaluates and waits for.
HistogramResult histogram(const Array& a, const Array& edges, const HistogramOptions& options = {});

/// The edges that `histogram` would give.
Array histogram_bin_edges(const Array& a, std::int64_t bins = 10, const Interval& range = {});

/// For each coordinate, a number of equal bins or an array of edges: `20`, or `{20, edges}`. One
/// serves for all.
class Bins {
 public:
  /// From one or more of them.
  template <class... Each>
    requires(sizeof...(Each) > 0 && ((Integer<Each> || std::same_as<Each, Array>) && ...))
  Bins(const Each&... each) : each_{Operand(each)...} {}
  /// From a vector of them.
  template <std::convertible_to<Operand> Each>
  Bins(const std::vector<Each>& each) : each_(each.begin(), each.end()) {}

  /// The counts and edges, as listed.
  const std::vector<Operand>& each() const { return each_; }

 private:
  std::vector<Operand> each_;
};

/// Options of `histogramdd` and `histogram2d`.
struct HistogramddOptions {
  std::vector<Interval> range = {};   ///< For each coordinate, what its equal bins cover.
  std::optional<Array> weights = {};  ///< What each point adds to its bin, in place of 1.
  bool density = false;               ///< Scale the result so that it integrates to 1.
};

/// What `histogramdd` gives.
struct HistogramddResult {
  Array counts;              ///< float64, with an axis for each coordinate.
  std::vector<Array> edges;  ///< For each coordinate.
};

/// `histogram` of points that have several coordinates. Each is a row of `points`.
HistogramddResult histogramdd(const Array& points, const Bins& bins = 10,
                              const HistogramddOptions& options = {});
template <class = void>
HistogramddResult histogramdd(const Array& points, const HistogramddOptions& options) {
  return histogramdd(points, 10, options);
}

/// What `histogram2d` gives.
struct Histogram2dResult {
  Array counts;  ///< float64, with a row for each bin of `x`.
  Array x_edges;
  Array y_edges;
};

/// `histogramdd` of the points whose coordinates are in two vectors.
Histogram2dResult histogram2d(const Array& x, const Array& y, const Bins& bins = 10,
                              const HistogramddOptions& options = {});
template <class = void>
Histogram2dResult histogram2d(const Array& x, const Array& y, const HistogramddOptions& options) {
  return histogram2d(x, y, 10, options);
}

}  // namespace sinter
#pragma GCC visibility pop
