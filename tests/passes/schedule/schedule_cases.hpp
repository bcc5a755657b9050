// Shapes that between them reach every schedule, at sizes that leave partial chunks and blocks.
#pragma once

#include <vector>

#include <sinter/sinter.hpp>

namespace sinter::testing {

/// `(outer, length, inner)`, of which the middle axis is reduced.
inline const std::vector<Shape> reduction_shapes = {
    {1, 1, 1},      {5, 2, 1},      {1000, 3, 1},  {777, 10, 1},  {33, 64, 1},    {9, 1001, 1},
    {130, 1024, 1}, {3, 4096, 1},   {2, 20000, 1}, {2, 70001, 1}, {1, 4099, 1},   {1, 600003, 1},
    {3, 200000, 1}, {1, 2, 1003},   {1, 37, 64},   {3, 500, 6},   {1, 300, 1030}, {1, 100001, 3},
    {2, 9000, 36},  {1, 3, 600000}, {300, 7, 2},
};

/// Every kind of combiner, and results that need further sweeps.
struct Reductions {
  explicit Reductions(const Array& x)
      : total(sum(x * 2, 1)),
        variance(var(x, 1)),
        least(min(x, 1)),
        where_most(argmax(x, 1)),
        any_large(any(x > 1.9, 1)),
        softmax(nn::softmax(x, 1)) {}

  std::vector<Array> statistics() const { return {total, variance, least, where_most, any_large}; }

  Array total, variance, least, where_most, any_large, softmax;
};

/// Scans that are stored, that feed a scan and a reduction, and that a second sweep needs.
struct ScanResults {
  explicit ScanResults(const Array& x) : running(cumsum(x, 1)), peak(cummax(x, 1)) {
    const Array level = cumsum(x, 1);
    drawdown = max(cummax(level, 1) - level, 1);
    const Array again = cumsum(x, 1);
    from_top = max(again, 1, {.keepdims = true}) - again;
  }

  Array running, peak, drawdown, from_top;
};

}  // namespace sinter::testing
