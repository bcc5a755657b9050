#include "io/text/table_rows.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/text/table_numbers.hpp"

namespace sinter::io::table {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    count += text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"));
  return count;
}

}  // namespace

std::size_t Row::filled() const {
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1].text.empty()) --count;
  return count;
}

void Row::fail(std::string_view cause) const {
  throw FileError(fmt::format("line {}: {}", line, cause));
}

void Row::fail(std::size_t column, std::string_view cause) const {
  throw FileError(fmt::format("line {}, column {}: {}", line, column + 1, cause));
}

std::vector<std::size_t> pick_columns(std::span<const std::int64_t> columns, std::size_t width) {
  std::vector<std::size_t> places(columns.empty() ? width : 0);
  std::iota(places.begin(), places.end(), std::size_t{0});
  for (const std::int64_t column : columns) {
    places.push_back(static_cast<std::size_t>(column) + (column < 0 ? width : 0));
    if (places.back() >= width) return {};
  }
  return places;
}

std::vector<std::size_t> require_columns(std::span<const std::int64_t> columns, std::size_t width,
                                         const Row& row) {
  std::vector<std::size_t> places = pick_columns(columns, width);
  if (places.empty()) row.fail(fmt::format(".columns is out of range for its {} fields", width));
  return places;
}

Rows Rows::split_at(char delimiter) const {
  Rows rows = *this;
  rows.delimiter_ = delimiter;
  return rows;
}

Rows Rows::without_comments() const {
  Rows rows = *this;
  rows.comments_ = {};
  return rows;
}

void Rows::skip_lines(std::int64_t count) {
  for (; count > 0 && !rest_.empty(); --count, ++line_) {
    rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  }
}

bool Rows::next(Row& row) {
  row.fields.clear();
  while (row.fields.empty() && !rest_.empty()) {
    row.line = line_;
    read_fields(row.fields);
    skip_lines(1);
  }
  return !row.fields.empty();
}

void Rows::read_fields(std::vector<Field>& fields) {
  skip_padding();
  if (ends_field(0) && !rest_.starts_with(delimiter_)) return;
  for (bool more = true; more;) {
    fields.push_back(take_field());
    skip_padding();
    more = delimiter_ == ' ' ? !ends_field(0) : rest_.starts_with(delimiter_);
    if (more && delimiter_ != ' ') rest_.remove_prefix(1);
  }
}

Field Rows::take_field() {
  skip_padding();
  if (const std::size_t length = quoted_length()) {
    const std::string_view text = rest_.substr(1, length - 2);
    line_ += count_line_ends(text);
    rest_.remove_prefix(length);
    return {trimmed(text), true};
  }
  std::size_t length = 0;
  while (!ends_field(length)) ++length;
  const std::string_view text = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return {trimmed(text)};
}

// Zero unless quotes enclose the whole field. A stray one stays in the text, which is no number.
std::size_t Rows::quoted_length() const {
  if (!rest_.starts_with('"')) return 0;
  std::size_t close = rest_.find('"', 1);
  while (close != rest_.npos && rest_.substr(close).starts_with("\"\""))
    close = rest_.find('"', close + 2);
  if (close == rest_.npos) return 0;
  const std::size_t next = std::min(rest_.find_first_not_of(padding(), close + 1), rest_.size());
  return ends_field(close + 1) || ends_field(next) ? close + 1 : 0;
}

bool Rows::ends_field(std::size_t at) const {
  if (at == rest_.size()) return true;
  const char c = rest_[at];
  return c == delimiter_ || c == '\n' || c == '\r' || (c == '\t' && delimiter_ == ' ') ||
         (comments_.starts_with(c) && starts_comment(at));
}

bool Rows::starts_comment(std::size_t at) const {
  const std::string_view text = rest_.substr(at);
  // Old Windows programs write infinity as 1.#INF, which must not become 1.
  const bool follows_point = at > 0 && rest_[at - 1] == '.';
  return text.starts_with(comments_) && !follows_point && !starts_with_formula_error(text);
}

void Rows::skip_padding() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(padding()), rest_.size()));
}

}  // namespace sinter::io::table
