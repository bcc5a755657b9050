#include "io/text/table_numbers.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <span>
#include <string>

#include "graph/base/dtypes.hpp"

namespace sinter::io::table {
namespace {

constexpr std::string_view digits = "0123456789";

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view run(text.begin(), end);
  text.remove_prefix(run.size());
  return run;
}

// Spreadsheets also group digits with spaces that do not break, which can mean nothing else.
bool take_separator(std::string_view& text, std::optional<char> thousands) {
  return (thousands && take(text, {&*thousands, 1})) || take(text, "\u00a0") ||
         take(text, "\u202f");
}

bool take_minus(std::string_view& text) { return take(text, "-") || take(text, "\u2212"); }

// A real number as `from_chars` wants it. It is empty if the marks are not where they belong.
std::string plain_spelling(std::string_view text, Marks marks) {
  std::string plain = take_minus(text) ? "-" : "";
  if (plain.empty() && take(text, "+") && text.starts_with('-')) return {};

  const std::string_view lead = take_digits(text);
  plain += lead;
  while (take_separator(text, marks.thousands)) {
    const std::string_view group = take_digits(text);
    if (lead.empty() || lead.size() > 3 || lead.front() == '0' || group.size() != 3) return {};
    plain += group;
  }
  if (marks.decimal == ',') {
    if (text.starts_with('.')) return {};
    // A comma with no digit after it is a delimiter.
    if (text.starts_with(',') && text.find_first_of(digits) == 1 && take(text, ",")) plain += '.';
  }
  return plain += text;
}

template <class T>
std::errc read_whole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

template <std::floating_point T>
bool parse(std::string_view text, Marks marks, T& value) {
  const std::string plain = plain_spelling(text, marks);
  const std::errc error = read_whole(plain, value);
  if (error != std::errc::result_out_of_range) return error == std::errc();
  // It rounds to zero or to infinity, and `from_chars` does not say which.
  long double wide = 0;
  if (read_whole(plain, wide) != std::errc()) return false;
  value = static_cast<T>(wide);
  return true;
}

// A plain spelling such as "1.50e+02" as "150", or nothing if it is no whole number. A float in
// between would lose digits.
std::string integer_spelling(std::string_view plain) {
  const std::string sign = take(plain, "-") ? "-" : "";
  std::string figures(take_digits(plain));
  std::int64_t point = std::ssize(figures);
  if (take(plain, ".")) figures += take_digits(plain);
  if (take(plain, "e") || take(plain, "E")) {
    const int direction = take(plain, "+") || !take(plain, "-") ? 1 : -1;
    int exponent = 0;
    if (read_whole(take_digits(plain), exponent) != std::errc()) return {};
    point += std::int64_t{direction} * exponent;
  }
  if (figures.empty() || !plain.empty()) return {};

  constexpr int most_zeros = 19;
  figures.erase(figures.find_last_not_of('0') + 1);
  if (figures.empty()) return "0";
  const std::int64_t zeros = point - std::ssize(figures);
  if (zeros < 0 || zeros > most_zeros) return {};
  return sign + figures.append(static_cast<std::size_t>(zeros), '0');
}

template <std::integral T>
bool parse(std::string_view text, Marks marks, T& value) {
  const std::string plain = plain_spelling(text, marks);
  return read_whole(plain, value) == std::errc() ||
         read_whole(integer_spelling(plain), value) == std::errc();
}

bool parse(std::string_view text, Marks marks, bool& value) {
  std::int64_t number = equals_in_any_case(text, "true");
  if (!is_truth(text) && !parse(text, marks, number)) return false;
  value = number != 0;
  return true;
}

// The last sign that is not an exponent's, or else the start.
std::size_t find_imaginary_part(std::string_view text) {
  for (std::size_t at = text.size(); at-- > 1;) {
    const bool is_sign = text[at] == '+' || text[at] == '-';
    if (is_sign && text[at - 1] != 'e' && text[at - 1] != 'E') return at;
  }
  return 0;
}

// As Python writes them: 1, 2j, 1+2j or (1+2j).
template <class Part>
bool parse(std::string_view text, Marks marks, std::complex<Part>& value) {
  Part real = 0, imaginary = 0;
  if (text.ends_with("j)") && take(text, "(")) text.remove_suffix(1);
  if (text.ends_with('j')) {
    text.remove_suffix(1);
    const std::size_t start = find_imaginary_part(text);
    if (!parse(text.substr(start), marks, imaginary)) return false;
    if (start > 0 && !parse(text.substr(0, start), marks, real)) return false;
  } else if (!parse(text, marks, real)) {
    return false;
  }
  value = {real, imaginary};
  return true;
}

template <class T>
bool append(std::vector<std::byte>& data, std::string_view text, Marks marks) {
  T value{};
  if (!parse(text, marks, value)) return false;
  const auto bytes = std::as_bytes(std::span(&value, 1));
  data.insert(data.end(), bytes.begin(), bytes.end());
  return true;
}

}  // namespace

bool is_number(std::string_view text, Marks marks) {
  std::complex<double> value;
  return parse(text, marks, value);
}

bool is_any_number(std::string_view text) {
  constexpr Marks every_way[] = {{'.', ','},  {',', '.'},  {'.', ' '}, {',', ' '},
                                 {'.', '\''}, {',', '\''}, {'.', '_'}, {',', '_'}};
  return std::ranges::any_of(every_way, [&](Marks marks) { return is_number(text, marks); });
}

bool is_missing(std::string_view text) {
  constexpr std::string_view spellings[] = {"",     "na",      "n/a", "#n/a", "<na>", "null",
                                            "none", "missing", "-",   "--",   "?",    "."};
  return std::ranges::any_of(
      spellings, [&](std::string_view spelling) { return equals_in_any_case(text, spelling); });
}

bool is_truth(std::string_view text) {
  return equals_in_any_case(text, "true") || equals_in_any_case(text, "false");
}

bool starts_with_formula_error(std::string_view text) {
  constexpr std::string_view errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                                         "#NUM!", "#NULL!",  "#SPILL!", "#CALC!", "#ERROR!"};
  return std::ranges::any_of(errors,
                             [&](std::string_view error) { return text.starts_with(error); });
}

bool is_word(std::string_view text) {
  return !is_missing(text) && !is_any_number(text) && !is_truth(text) &&
         !starts_with_formula_error(text);
}

DType parsed_dtype(DType dtype) { return graph::is_half(dtype) ? float64 : dtype; }

bool append_element(std::vector<std::byte>& data, std::string_view text, DType dtype, Marks marks) {
  switch (dtype) {
    case bool_: return append<bool>(data, text, marks);
    case int8: return append<std::int8_t>(data, text, marks);
    case int16: return append<std::int16_t>(data, text, marks);
    case int32: return append<std::int32_t>(data, text, marks);
    case int64: return append<std::int64_t>(data, text, marks);
    case uint8: return append<std::uint8_t>(data, text, marks);
    case uint16: return append<std::uint16_t>(data, text, marks);
    case uint32: return append<std::uint32_t>(data, text, marks);
    case uint64: return append<std::uint64_t>(data, text, marks);
    case float32: return append<float>(data, text, marks);
    case complex64: return append<std::complex<float>>(data, text, marks);
    case complex128: return append<std::complex<double>>(data, text, marks);
    default: return append<double>(data, text, marks);
  }
}

}  // namespace sinter::io::table
