// Plain loops along the middle axis of a sample of shape `(outer, length, inner)`.
#pragma once

#include "tests/support/samples.hpp"

namespace sinter::testing {

/// One number for each line, in row-major order.
Values reduce_lines(const Sample& x, const std::function<double(const Values&)>& reduce);

/// The sample with each line replaced.
Values map_lines(const Sample& x, const std::function<Values(const Values&)>& replace);

namespace plain {

double sum(const Values& line);
double variance(const Values& line);
double min(const Values& line);
double argmax(const Values& line);
double logsumexp(const Values& line);
Values softmax(const Values& line);
Values cumsum(const Values& line);

/// The furthest that the running sum falls below its own running maximum.
double drawdown(const Values& line);

/// For each row of `points`, the first of the nearest rows of `centres`.
Values nearest_centres(const Sample& points, const Sample& centres);

/// For each row of `bodies`, the sum over all rows of `gap / (|gap|² + 1)^1.5`.
Values pulls(const Sample& bodies);

}  // namespace plain
}  // namespace sinter::testing
