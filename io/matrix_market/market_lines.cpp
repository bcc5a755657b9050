#include "io/matrix_market/market_lines.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/text.hpp"
#include "io/text/table_numbers.hpp"

namespace sinter::io::market {
namespace {

constexpr std::size_t most_fields = 6;  // One more than the banner has.

constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
constexpr auto ends_line = [](char c) { return c == '\n' || c == '\r'; };

// Takes the characters before the first that `stops`.
template <class Stops>
std::string_view take_until(std::string_view& text, Stops stops) {
  const std::string_view taken(text.begin(), std::ranges::find_if(text, stops));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

bool Lines::next() {
  for (fields_.clear(); fields_.empty() && !rest_.empty(); ++number_) {
    std::string_view unread = line_ = take_until(rest_, ends_line);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
    while (fields_.size() < most_fields) {
      take_until(unread, [](char c) { return !is_blank(c); });
      if (unread.empty()) break;
      fields_.push_back(take_until(unread, is_blank));
    }
  }
  return !fields_.empty();
}

bool Lines::next_of_data() {
  const auto starts_comment = [](std::string_view field) { return field.front() == '%'; };
  while (next()) {
    fields_.erase(std::ranges::find_if(fields_, starts_comment), fields_.end());
    if (!fields_.empty()) return true;
  }
  return false;
}

void Lines::require_fields(std::size_t count, std::string_view what) const {
  if (fields_.size() == count) return;
  fail(fmt::format("it should have {}, parted by spaces or tabs, but is '{}'", what,
                   printable(line_)));
}

template <class T>
T Lines::number(std::size_t field) const {
  const std::string_view text = fields_[field];
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;

  // The rarer spellings are a table's, but for Fortran's letter for the exponent.
  std::string spelling(text);
  std::ranges::replace_if(spelling, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  std::vector<std::byte> bytes;
  if (!table::append_element(bytes, spelling, dtype_of<T>, {})) {
    fail(fmt::format(
        "'{}' is not {}", printable(text),
        std::integral<T> ? fmt::format("an integer that fits {}", to_string(dtype_of<T>))
        : table::is_any_number(text) ? "a number with a decimal point and no other mark"
                                     : "a number"));
  }
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template double Lines::number(std::size_t) const;
template std::int64_t Lines::number(std::size_t) const;
template std::uint64_t Lines::number(std::size_t) const;

void Lines::fail(std::string_view cause) const {
  throw FileError(fmt::format("line {}: {}", number_, cause));
}

}  // namespace sinter::io::market
