#include "tests/reference/compare.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace sinter::reference {
namespace {

// A complex number's error is measured against its larger finite part.
long double magnitude(const Number& number) {
  const auto finite = [](long double part) { return std::isfinite(part) ? std::fabs(part) : 0; };
  return std::max(finite(number.real()), finite(number.imag()));
}

bool matches(long double actual, long double expected, long double allowed, bool signed_zeros) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (actual == expected) return !signed_zeros || std::signbit(actual) == std::signbit(expected);
  return std::fabs(actual - expected) <= allowed;
}

std::string describe(const Number& number, DType dtype) {
  if (dtype < complex64) return fmt::format("{:.20g}", number.real());
  return fmt::format("{:.17g}:{:.17g}", number.real(), number.imag());
}

}  // namespace

Tolerance parse_tolerance(const std::string& word) {
  if (word == "exact") return {};
  if (word == "equal") return {.signed_zeros = false};
  const std::size_t at = word.find('@');
  if (at == word.npos) return {.ulps = std::stold(word)};
  return {std::stold(word), std::stold(word.substr(at + 1)), false};
}

std::string differences(const HostArray& actual, const HostArray& expected,
                        const Tolerance& tolerance) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape ||
      actual.elements.size() != expected.elements.size()) {
    return fmt::format("\n  got {} {}, expected {} {} with {} elements", to_string(actual.dtype),
                       to_string(actual.shape), to_string(expected.dtype),
                       to_string(expected.shape), expected.elements.size());
  }
  std::string report;
  int reported = 0;
  for (std::size_t i = 0; i < actual.elements.size() && reported < 8; ++i) {
    const Number got = actual.elements[i];
    const Number want = expected.elements[i];
    const long double allowed =
        tolerance.ulps *
        spacing(expected.dtype, std::max(magnitude(want), tolerance.least_magnitude));
    if (matches(got.real(), want.real(), allowed, tolerance.signed_zeros) &&
        matches(got.imag(), want.imag(), allowed, tolerance.signed_zeros)) {
      continue;
    }
    report += fmt::format("\n  element {} is {}, expected {}", i, describe(got, actual.dtype),
                          describe(want, actual.dtype));
    ++reported;
  }
  return report;
}

}  // namespace sinter::reference
