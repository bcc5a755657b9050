#include "io/print/format.hpp"

#include <cctype>
#include <complex>

#include <fmt/format.h>

#include <sinter/io.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/base/dtypes.hpp"

namespace sinter::io {
namespace {

// A type of our own, since later versions of fmt have a formatter for `std::complex`.
template <class Part>
struct Complex {
  Part real, imaginary;
};

template <class Number>
struct DecimalComma {
  Number number;
};

}  // namespace
}  // namespace sinter::io

// The spec applies to each part, and the imaginary one always has a sign.
template <class Part>
struct fmt::formatter<sinter::io::Complex<Part>> : sinter::detail::SpecFormatter {
  auto format(sinter::io::Complex<Part> z, fmt::format_context& context) const {
    std::string tail = fmt::format(fmt::runtime(field()), z.imaginary);
    const std::size_t first = tail.find_first_not_of(' ');
    if (tail[first] != '+' && tail[first] != '-') {
      tail.insert(first, "+");
      if (first > 0) tail.erase(0, 1);
    }
    tail.insert(tail.find_last_not_of(' ') + 1, "j");
    return write(fmt::format(fmt::runtime(field()), z.real) + tail, context);
  }
};

// A point that is padding follows no digit, or comes in a run.
template <class Number>
struct fmt::formatter<sinter::io::DecimalComma<Number>> : sinter::detail::SpecFormatter {
  auto format(sinter::io::DecimalComma<Number> x, fmt::format_context& context) const {
    std::string text = fmt::format(fmt::runtime(field()), x.number);
    for (std::size_t i = 1; i < text.size(); ++i) {
      if (text[i] == '.' && std::isdigit(static_cast<unsigned char>(text[i - 1])) &&
          text[i + 1] != '.')
        text[i] = ',';
    }
    return write(text, context);
  }
};

namespace sinter {
namespace {

using graph::fail;
using Texts = std::vector<std::string>;

template <class T>
std::string formatted(std::string_view format, T element, char decimal) {
  if (decimal == ',') return fmt::format(fmt::runtime(format), io::DecimalComma<T>{element});
  return fmt::format(fmt::runtime(format), element);
}

template <class Part>
std::string formatted(std::string_view format, std::complex<Part> z, char decimal) {
  return formatted(format, io::Complex<Part>{z.real(), z.imag()}, decimal);
}

// A format that shows no element, such as "%.2f", is surely a mistake.
bool has_field(std::string_view format) {
  std::size_t brace = format.find('{');
  while (brace != format.npos && format.substr(brace).starts_with("{{"))
    brace = format.find('{', brace + 2);
  return brace != format.npos;
}

// Why `format` does not suit a `T`, if it does not.
template <class T>
std::optional<std::string> objection(std::string_view format) {
  try {
    formatted(format, T(), '.');
    if (has_field(format)) return std::nullopt;
    return "it has no field for the element";
  } catch (const fmt::format_error& error) {
    return error.what();
  }
}

template <class T>
Texts formatted_as(const Array& a, std::string_view format, char decimal) {
  if (const auto reason = objection<T>(format)) {
    // As in Python, integers and booleans also take the formats of floats.
    if (!graph::is_inexact(dtype_of<T>)) return formatted_as<double>(a, format, decimal);
    fail<ValueError>("the format \"{}\" does not suit {}: {}; write one like \"{{:.2f}}\"", format,
                     a.dtype(), *reason);
  }
  Texts texts;
  for (const T element : a.to_vector<T>()) texts.push_back(formatted(format, element, decimal));
  return texts;
}

}  // namespace

void io::check_format(std::string_view format) {
  const auto reason = objection<double>(format);
  if (reason && objection<std::int64_t>(format) && objection<bool>(format)) {
    fail<ValueError>("the format \"{}\" is invalid: {}; write one like \"{{:.2f}}\"", format,
                     *reason);
  }
}

Texts io::format_with_mark(const Array& a, std::string_view format, char decimal) {
  try {
    switch (graph::compute_dtype(a.dtype())) {
      case bool_: return formatted_as<bool>(a, format, decimal);
      case uint64: return formatted_as<std::uint64_t>(a, format, decimal);
      case float32: return formatted_as<float>(a, format, decimal);
      case float64: return formatted_as<double>(a, format, decimal);
      case complex64: return formatted_as<std::complex<float>>(a, format, decimal);
      case complex128: return formatted_as<std::complex<double>>(a, format, decimal);
      default: return formatted_as<std::int64_t>(a, format, decimal);
    }
  } catch (const fmt::format_error& error) {
    fail<ValueError>("the format \"{}\" does not suit an element: {}", format, error.what());
  }
}

Texts format_elements(const Array& a, std::string_view format) {
  const graph::ApiScope scope("format_elements");
  return io::format_with_mark(a, format, '.');
}

}  // namespace sinter
