// Whether seeded draws follow a distribution.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/support/samples.hpp"

namespace sinter::testing {

using DistributionFunction = std::function<double(double)>;

inline double normal_below(double x) { return 0.5 * std::erfc(-x / std::sqrt(2.0)); }

/// Kolmogorov's test, at 200 of the values drawn, which true draws fail under once in 10^5 times.
inline ::testing::AssertionResult follows(const Array& draws, const DistributionFunction& at_most) {
  Values sorted = draws.to_vector<double>();
  if (std::ranges::any_of(sorted, [](double x) { return std::isnan(x); }))
    return ::testing::AssertionFailure() << "a draw is NaN";
  std::sort(sorted.begin(), sorted.end());
  const auto count = static_cast<double>(sorted.size());
  for (std::size_t i = 0; i < sorted.size(); i += sorted.size() / 200) {
    const auto seen = std::ranges::upper_bound(sorted, sorted[i]) - sorted.begin();
    const double share = static_cast<double>(seen) / count, expected = at_most(sorted[i]);
    if (!(std::abs(share - expected) < 2.5 / std::sqrt(count))) {
      return ::testing::AssertionFailure()
             << share << " of the draws are at most " << sorted[i] << ", not " << expected;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace sinter::testing
