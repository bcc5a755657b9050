// Plain loops in double, from which the expected results are built.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>

namespace bench {

/// The expected element of a result at a row-major position. Positions are asked in rising order.
using Reference = std::function<double(std::int64_t position)>;

/// `term(0) + … + term(count - 1)`, on all cores if that is long.
template <class Term>
double sum_of(std::int64_t count, const Term& term) {
  double total = 0;
  if (count < 1 << 19) {  // Threads that meet often are slow while compilers have the cores.
    for (std::int64_t i = 0; i < count; ++i) total += term(i);
    return total;
  }
#pragma omp parallel for reduction(+ : total)
  for (std::int64_t i = 0; i < count; ++i) total += term(i);
  return total;
}

/// A mean and a biased variance.
struct Moments {
  double mean;
  double variance;
};

/// The moments of `element(0)` … `element(count - 1)`.
template <class Element>
Moments moments_of(std::int64_t count, const Element& element) {
  const double mean = sum_of(count, element) / static_cast<double>(count);
  const auto squared_deviation = [&](std::int64_t i) { return std::pow(element(i) - mean, 2); };
  return {mean, sum_of(count, squared_deviation) / static_cast<double>(count)};
}

/// `of_line`, computed once for each line that is asked for.
template <class OfLine>
auto remembered(const OfLine& of_line) {
  using Known = std::map<std::int64_t, decltype(of_line(0))>;
  return [of_line, known = Known()](std::int64_t line) mutable {
    if (!known.contains(line)) known.emplace(line, of_line(line));
    return known.at(line);
  };
}

}  // namespace bench
