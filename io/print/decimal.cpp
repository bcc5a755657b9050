#include "io/print/decimal.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace sinter::io {
namespace {

template <class Float, class... Precision>
std::string scientific(Float magnitude, Precision... precision) {
  std::array<char, 48> text{};
  const auto result = std::to_chars(text.data(), text.data() + text.size(), magnitude,
                                    std::chars_format::scientific, precision...);
  return {text.data(), result.ptr};
}

Decimal parse_decimal(const std::string& scientific_text) {
  const std::size_t e = scientific_text.find('e');
  std::string digits = scientific_text.substr(0, e);
  std::erase(digits, '.');
  while (digits.size() > 1 && digits.back() == '0') digits.pop_back();
  return {digits, std::stoi(scientific_text.substr(e + 1))};
}

double parse_double(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// The gap between the numbers of `dtype` just above the magnitude of `value`.
double spacing(DType dtype, double value) {
  const int fraction_bits = dtype == float16 ? 10 : dtype == float32 ? 23 : 52;
  const int min_exponent = dtype == float16 ? -14 : dtype == float32 ? -126 : -1022;
  return std::ldexp(1.0, std::max(std::ilogb(value), min_exponent) - fraction_bits);
}

// C++20 has no float16 for `to_chars`, but five digits always suffice, so a search is cheap.
std::string shortest_float16(double magnitude) {
  // A power of two has more room above it than below, so the nearest decimal may miss where the
  // next one up would do.
  const double a_little_more = magnitude + spacing(float16, magnitude) / 8;
  for (int places = 0;; ++places) {
    for (const double aim : {magnitude, a_little_more}) {
      std::string text = scientific(aim, places);
      if (round_to(float16, parse_double(text)) == magnitude) return text;
    }
  }
}

std::string zeros(int count) {
  return std::string().append(static_cast<std::size_t>(std::max(count, 0)), '0');
}

}  // namespace

int Decimal::places() const { return std::max(static_cast<int>(digits.size()) - 1 - exponent, 0); }

std::string Decimal::positional() const {
  if (exponent < 0) return "0." + zeros(-exponent - 1) + digits;
  std::string text = digits + zeros(exponent + 1 - static_cast<int>(digits.size()));
  return text.insert(static_cast<std::size_t>(exponent) + 1, ".");
}

std::string Decimal::mantissa(int min_places) const {
  std::string text = digits + zeros(min_places + 1 - static_cast<int>(digits.size()));
  return text.insert(1, ".");
}

double round_to(DType dtype, double value) {
  if (!std::isfinite(value)) return value;
  const double gap = spacing(dtype, value);
  return std::nearbyint(value / gap) * gap;
}

Decimal shortest_decimal(double value, DType dtype) {
  const double magnitude = std::abs(value);
  if (dtype == float16) return parse_decimal(shortest_float16(magnitude));
  if (dtype == float32) return parse_decimal(scientific(static_cast<float>(magnitude)));
  return parse_decimal(scientific(magnitude));
}

Decimal rounded_decimal(double value, int count) {
  return parse_decimal(scientific(std::abs(value), count - 1));
}

std::string rounded_positional(double value, int places) {
  std::string text(
      static_cast<std::size_t>(std::numeric_limits<double>::max_exponent10 + 2 + places), '0');
  const auto result = std::to_chars(text.data(), text.data() + text.size(), std::abs(value),
                                    std::chars_format::fixed, places);
  if (places == 0) *result.ptr = '.';
  return text.erase(text.find_last_not_of('0') + 1);
}

}  // namespace sinter::io
