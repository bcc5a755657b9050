#include "io/print/number_text.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include <fmt/format.h>

#include "graph/base/dtypes.hpp"
#include "io/print/decimal.hpp"

namespace sinter::io {
namespace {

using Texts = std::vector<std::string>;

constexpr double smallest_positional = 1e-4;
constexpr double widest_positional_ratio = 1000;

// Imaginary parts carry a sign even when they are positive.
enum class Signs : bool { minus_only, always };

std::string sign_text(double value, Signs signs) {
  if (std::signbit(value) && !std::isnan(value)) return "-";
  return signs == Signs::always ? "+" : "";
}

std::string non_finite_text(double value) { return std::isnan(value) ? "nan" : "inf"; }

std::string exponent_text(int exponent, std::size_t width = 2) {
  return fmt::format("e{:+0{}}", exponent, width + 1);
}

std::string without_bare_point(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// All the digits that the value needs, and no point if it is whole: "1", "0.25" or "1e+20".
std::string lone_float(double value, DType dtype, Signs signs = Signs::minus_only) {
  const std::string sign = sign_text(value, signs);
  if (!std::isfinite(value)) return sign + non_finite_text(value);
  const Decimal decimal = shortest_decimal(value, dtype);
  const double limit = dtype == float16 ? 1e3 : dtype == float32 ? 1e6 : 1e16;
  if (value == 0 || (std::abs(value) >= smallest_positional && std::abs(value) < limit))
    return sign + without_bare_point(decimal.positional());
  return sign + without_bare_point(decimal.mantissa()) + exponent_text(decimal.exponent);
}

std::string lone_real(double value, DType dtype) {
  const std::string text = lone_float(value, dtype);
  const bool looks_like_an_integer = text.find_first_not_of("-0123456789") == std::string::npos;
  return looks_like_an_integer ? text + ".0" : text;
}

std::string lone_complex(std::complex<double> z, DType part) {
  if (z.real() == 0 && !std::signbit(z.real())) return lone_float(z.imag(), part) + "j";
  return fmt::format("({}{}j)", lone_float(z.real(), part),
                     lone_float(z.imag(), part, Signs::always));
}

// bfloat16 comes to NumPy from ml_dtypes, which prints it this way whatever the options.
std::string bfloat16_text(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:g}", value);
}

// The comparisons are made in the elements' own precision, as NumPy makes them.
bool needs_exponents(const std::vector<double>& values, DType dtype, bool suppress) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  const double limit = dtype == float16 ? 1e3 : dtype == float32 ? 1e6 : 1e8;
  if (most >= limit) return true;
  return !suppress && (least < round_to(dtype, smallest_positional) ||
                       round_to(dtype, most / least) > widest_positional_ratio);
}

std::string positional_text(double value, DType dtype, int max_places) {
  const Decimal decimal = shortest_decimal(value, dtype);
  if (decimal.places() <= max_places) return decimal.positional();
  return rounded_positional(value, max_places);
}

// Scientific notation in which every value has as many digits as the neediest.
class ScientificFormat {
 public:
  ScientificFormat(const std::vector<double>& values, DType dtype, int max_places) : dtype_(dtype) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      Decimal decimal = shortest_decimal(value, dtype);
      if (std::ssize(decimal.digits) - 1 > max_places)
        decimal = rounded_decimal(value, max_places + 1);
      digits_ = std::max(digits_, static_cast<int>(decimal.digits.size()));
      if (std::abs(decimal.exponent) >= 100) exponent_width_ = 3;
    }
  }

  std::string operator()(double value) const {
    Decimal decimal = shortest_decimal(value, dtype_);
    if (std::ssize(decimal.digits) != digits_) decimal = rounded_decimal(value, digits_);
    return decimal.mantissa(digits_ - 1) + exponent_text(decimal.exponent, exponent_width_);
  }

 private:
  DType dtype_;
  int digits_ = 1;
  std::size_t exponent_width_ = 2;
};

Texts aligned_right(Texts texts) {
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

// Texts without a point, which are nan and inf, go to the right.
Texts aligned_on_points(Texts texts) {
  const auto tail = [](const std::string& text) {
    return text.size() - std::min(text.find('.'), text.size());
  };
  std::size_t longest_tail = 0;
  for (const std::string& text : texts) longest_tail = std::max(longest_tail, tail(text));
  for (std::string& text : texts) {
    if (tail(text) > 0) text.append(longest_tail - tail(text), ' ');
  }
  return aligned_right(std::move(texts));
}

template <class T, class Format>
Texts each_text(const std::vector<T>& values, Format format) {
  Texts texts;
  texts.reserve(values.size());
  for (const T value : values) texts.push_back(format(value));
  return texts;
}

Texts aligned_floats(const std::vector<double>& values, DType dtype, Signs signs,
                     Notation notation) {
  const bool use_exponents = needs_exponents(values, dtype, notation.suppress);
  const ScientificFormat scientific(values, dtype, notation.max_places);
  return aligned_on_points(each_text(values, [&](double value) {
    const std::string sign = sign_text(value, signs);
    if (!std::isfinite(value)) return sign + non_finite_text(value);
    return sign +
           (use_exponents ? scientific(value) : positional_text(value, dtype, notation.max_places));
  }));
}

Texts aligned_complexes(const std::vector<std::complex<double>>& values, DType part,
                        Notation notation) {
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const std::complex<double> z : values) {
    reals.push_back(z.real());
    imaginaries.push_back(z.imag());
  }
  Texts texts = aligned_floats(reals, part, Signs::minus_only, notation);
  Texts tails = aligned_floats(imaginaries, part, Signs::always, notation);
  for (std::size_t i = 0; i < texts.size(); ++i)
    texts[i] += tails[i].insert(tails[i].find_last_not_of(' ') + 1, "j");
  return texts;
}

template <class T>
Texts aligned_integers(const Array& a) {
  return aligned_right(each_text(a.to_vector<T>(), [](T value) { return fmt::to_string(value); }));
}

}  // namespace

std::string scalar_text(const Array& a) {
  switch (a.dtype()) {
    case bool_: return a.item<bool>() ? "True" : "False";
    case uint64: return fmt::to_string(a.item<std::uint64_t>());
    case bfloat16: return bfloat16_text(a.item<double>());
    case float16:
    case float32:
    case float64: return lone_real(a.item<double>(), a.dtype());
    case complex64:
    case complex128:
      return lone_complex(a.item<std::complex<double>>(), graph::real_dtype(a.dtype()));
    default: return fmt::to_string(a.item<std::int64_t>());
  }
}

Texts aligned_texts(const Array& a, Notation notation) {
  switch (a.dtype()) {
    case bool_: return each_text(a.to_vector<bool>(), [](bool b) { return b ? " True" : "False"; });
    case uint64: return aligned_integers<std::uint64_t>(a);
    case bfloat16:
      if (notation == Notation()) return each_text(a.to_vector<double>(), bfloat16_text);
      return aligned_floats(a.to_vector<double>(), float32, Signs::minus_only, notation);
    case float16:
    case float32:
    case float64:
      return aligned_floats(a.to_vector<double>(), a.dtype(), Signs::minus_only, notation);
    case complex64:
    case complex128:
      return aligned_complexes(a.to_vector<std::complex<double>>(), graph::real_dtype(a.dtype()),
                               notation);
    default: return aligned_integers<std::int64_t>(a);
  }
}

}  // namespace sinter::io
