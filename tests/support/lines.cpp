#include "tests/support/lines.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sinter::testing {
namespace {

// Calls `visit(line, first, stride)` for each line.
template <class Visit>
void for_each_line(const Sample& x, Visit&& visit) {
  const std::int64_t length = x.array.shape(1), inner = x.array.shape(2);
  for (std::int64_t row = 0; row < x.array.shape(0) * inner; ++row) {
    const std::int64_t first = row / inner * length * inner + row % inner;
    visit(tabulate(length, [&](std::int64_t i) { return x[first + i * inner]; }), first, inner);
  }
}

double squared_distance(const Sample& a, std::int64_t i, const Sample& b, std::int64_t j) {
  const std::int64_t width = a.array.shape(1);
  double total = 0;
  for (std::int64_t k = 0; k < width; ++k)
    total += std::pow(a[i * width + k] - b[j * width + k], 2);
  return total;
}

}  // namespace

Values reduce_lines(const Sample& x, const std::function<double(const Values&)>& reduce) {
  Values results;
  for_each_line(x, [&](const Values& line, auto /*first*/, auto /*stride*/) {
    results.push_back(reduce(line));
  });
  return results;
}

Values map_lines(const Sample& x, const std::function<Values(const Values&)>& replace) {
  Values results(x.host.size());
  for_each_line(x, [&](const Values& line, std::int64_t at, std::int64_t stride) {
    for (const double value : replace(line)) {
      results[static_cast<std::size_t>(at)] = value;
      at += stride;
    }
  });
  return results;
}

namespace plain {

double sum(const Values& line) { return std::accumulate(line.begin(), line.end(), 0.0); }

double variance(const Values& line) {
  const auto count = static_cast<double>(line.size());
  const double mean = sum(line) / count;
  double squares = 0;
  for (const double value : line) squares += (value - mean) * (value - mean);
  return squares / count;
}

double min(const Values& line) { return std::ranges::min(line); }

double argmax(const Values& line) {
  return static_cast<double>(std::ranges::max_element(line) - line.begin());
}

double logsumexp(const Values& line) {
  const double top = std::ranges::max(line);
  double total = 0;
  for (const double value : line) total += std::exp(value - top);
  return std::isinf(top) ? top : top + std::log(total);
}

Values softmax(const Values& line) {
  Values shares = line;
  for (const double scale = logsumexp(line); double& share : shares)
    share = std::exp(share - scale);
  return shares;
}

Values cumsum(const Values& line) {
  Values running(line.size());
  std::partial_sum(line.begin(), line.end(), running.begin());
  return running;
}

double drawdown(const Values& line) {
  double peak = line[0];
  double deepest = 0;
  for (const double level : cumsum(line)) {
    peak = std::max(peak, level);
    deepest = std::max(deepest, peak - level);
  }
  return deepest;
}

Values nearest_centres(const Sample& points, const Sample& centres) {
  return tabulate(points.array.shape(0), [&](std::int64_t point) {
    return argmax(tabulate(centres.array.shape(0), [&](std::int64_t centre) {
      return -squared_distance(points, point, centres, centre);
    }));
  });
}

Values pulls(const Sample& bodies) {
  const std::int64_t width = bodies.array.shape(1);
  return tabulate(bodies.array.size(), [&](std::int64_t at) {
    return sum(tabulate(bodies.array.shape(0), [&](std::int64_t other) {
      const double gap = bodies[other * width + at % width] - bodies[at];
      return gap * std::pow(squared_distance(bodies, at / width, bodies, other) + 1, -1.5);
    }));
  });
}

}  // namespace plain
}  // namespace sinter::testing
