// Counting elements into bins. Weights are added in float64 or complex128, and on a GPU in an order
// that can vary from run to run.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Options of `bincount`.
struct BincountOptions {
  std::optional<Array> weights = {};  ///< What each element adds to its bin, in place of 1.
  std::int64_t minlength = 0;         ///< The fewest bins to give.
};

/// How often each integer from 0 to the largest occurs in a vector. Evaluates and waits.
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

}  // namespace sinter
#pragma GCC visibility pop
