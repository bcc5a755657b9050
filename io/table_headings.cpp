#include "io/table_headings.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/table_numbers.hpp"
#include "io/text.hpp"

namespace sinter::io::table {
namespace {

constexpr int rows_searched = 1000;

// Also in UTF-8's full-width, Arabic and Persian forms, which keyboards type in place of ASCII's.
std::size_t find_digit(std::string_view text) {
  constexpr std::string_view zeros[] = {"0", "\uff10", "\u0660", "\u06f0"};
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::string_view zero : zeros) {
      const std::string_view c = text.substr(at, zero.size());
      if (c.size() == zero.size() && c.starts_with(zero.substr(0, zero.size() - 1)) &&
          c.back() >= zero.back() && c.back() <= zero.back() + 9)
        return at;
    }
  }
  return text.size();
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// Whether a field could be a value that is damaged or unsupported, such as 1.2.3, $5, l.5 or #REF!.
// A name has a letter before any digit, and two before a fraction.
bool resembles_value(const Field& field) {
  const std::string_view text = field.text;
  if (text.empty()) return false;
  if (is_missing(text) || is_truth(text) || is_any_number(text)) return true;
  if (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'))) return true;
  const std::string_view lead = text.substr(0, find_digit(text));
  const auto letters = std::ranges::count_if(lead, is_letter);
  return lead.size() < text.size() && (letters == 0 || (letters == 1 && lead.ends_with('.')));
}

std::size_t count_values(const Row& row) {
  return static_cast<std::size_t>(std::ranges::count_if(row.fields, resembles_value));
}

bool is_word(const Field& field, const LoadTextOptions& options) {
  return !is_any_number(field.text, options.thousands) && !is_missing(field.text) &&
         !is_truth(field.text);
}

std::size_t count_words(const Row& row, const LoadTextOptions& options) {
  return static_cast<std::size_t>(std::ranges::count_if(
      row.fields, [&](const Field& field) { return is_word(field, options); }));
}

bool is_data(const Row& row, const LoadTextOptions& options) {
  std::vector<std::size_t> columns = pick_columns(options.columns, row.filled());
  if (columns.empty()) columns = pick_columns(options.columns, row.fields.size());
  const auto holds_word = [&](std::size_t column) { return is_word(row.fields[column], options); };
  return !columns.empty() && std::ranges::none_of(columns, holds_word) && count_values(row) > 0;
}

template <class Test>
std::optional<Row> find_row(Rows rows, const Test& test) {
  Row row;
  for (int count = 0; count < rows_searched && rows.next(row); ++count) {
    if (test(row)) return row;
  }
  return std::nullopt;
}

// In order of preference: 1,5;2,5 has two fields, and so has 1,5 unless numbers hold commas.
std::string possible_delimiters(const LoadTextOptions& options) {
  if (options.delimiter) return {*options.delimiter};
  const bool numbers_hold_commas =
      options.decimal == ',' || options.thousands == ',' || options.thousands == '.';
  std::string delimiters = numbers_hold_commas ? ";\t ," : ";\t, ";
  if (options.thousands == ' ') delimiters = options.decimal == ',' ? ";\t" : ";\t,";
  std::erase_if(delimiters, [&](char c) { return options.comments.starts_with(c); });
  return delimiters;
}

struct FirstRow {
  char delimiter;
  Row row;
};

// The earliest row that some delimiter cuts into data.
std::optional<FirstRow> find_first_row(const Rows& rows, const LoadTextOptions& options) {
  const auto rank = [&](const FirstRow& first) {
    const bool is_absent = first.delimiter != ' ' && first.row.fields.size() == 1;
    return std::tuple(first.row.line, count_words(first.row, options), is_absent);
  };
  std::optional<FirstRow> best;
  for (const char delimiter : possible_delimiters(options)) {
    std::optional<Row> row = find_row(rows.split_at(delimiter), [&](const Row& candidate) {
      return (best && candidate.line > best->row.line) || is_data(candidate, options);
    });
    if (!row) continue;
    FirstRow first{delimiter, std::move(*row)};
    if (!best || rank(first) < rank(*best)) best = std::move(first);
  }
  return best;
}

// No row is all data. The one that comes nearest shows best what is wrong.
[[noreturn]] void fail_without_data(const Rows& rows, const LoadTextOptions& options) {
  const auto has_number = [&](const Row& row) {
    return std::ranges::any_of(row.fields, [](const Field& f) { return is_any_number(f.text); });
  };
  const auto has_value = [](const Row& row) { return count_values(row) > 0; };
  std::optional<Row> row;
  for (const char delimiter : possible_delimiters(options)) {
    if (!row) row = find_row(rows.split_at(delimiter), has_number);
  }
  if (!row) row = find_row(rows.split_at(possible_delimiters(options).back()), has_value);
  if (row) {
    const std::vector<std::size_t> columns = pick_columns(options.columns, row->fields.size());
    if (columns.empty())
      row->fail(fmt::format(".columns is out of range for its {} fields", row->fields.size()));
    for (const std::size_t column : columns) {
      if (!is_word(row->fields[column], options)) continue;
      row->fail(column, fmt::format("'{}' is not a number; pick the columns of numbers with "
                                    ".columns, or set .delimiter, .thousands or .comments",
                                    printable(row->fields[column].text)));
    }
  }
  throw FileError(fmt::format(
      "it has no numbers in its first {} rows; if they come later, or it has none, set .skip_rows",
      rows_searched));
}

// Judges the rows above the first that is surely data.
class Headings {
 public:
  Headings(Rows rows, const Row& first, const LoadTextOptions& options)
      : first_(first), options_(options), start_{rows} {
    for (Row row; rows.next(row) && row.line < first.line;) {
      if (row.filled() == 0) continue;
      rows_.push_back(row);
      start_ = {rows, row.filled()};
      if (is_header(row)) header_line_ = row.line;
    }
  }

  Start check() const {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (could_be_data(rows_[i]) || (i > 0 && follows_header(rows_[i], rows_[i - 1])))
        fail_as_data(rows_[i]);
    }
    // Spaces part the words of a title too, so only other delimiters can count names.
    if (start_.names > 1 && start_.rows.delimiter() != ' ' && !is_as_wide(rows_.back())) {
      rows_.back().fail(fmt::format("it has {} names, but line {} has {} fields; {}", start_.names,
                                    first_.line, first_.filled(), remedy()));
    }
    return start_;
  }

 private:
  bool is_as_wide(const Row& row) const {
    return row.filled() >= first_.filled() && row.filled() <= first_.fields.size();
  }

  bool is_header(const Row& row) const {
    const bool is_excel_hint = row.fields.front().text.starts_with("sep=");
    return is_as_wide(row) && count_values(row) == 0 && !is_excel_hint;
  }

  // A title may hold numbers, such as a year, if it shows two other signs of being a title.
  bool could_be_data(const Row& row) const {
    const bool is_above_header = row.line <= header_line_;
    const std::size_t values = count_values(row);
    if (resembles_value(row.fields.front()) && !is_above_header) return true;
    if (values > 0) return is_above_header + !is_as_wide(row) + (2 * values < row.filled()) < 2;
    // Where rows have labels, this could be one whose values are all missing.
    return !is_above_header && row.fields.size() >= first_.filled() &&
           start_.rows.delimiter() != ' ' && count_words(first_, options_) > 0;
  }

  // Between spaces, a title can have as many words as a header. A blank line then sets it apart.
  bool follows_header(const Row& row, const Row& above) const {
    return is_header(above) && (start_.rows.delimiter() != ' ' || row.line == above.line + 1);
  }

  [[noreturn]] void fail_as_data(const Row& row) const {
    for (const std::size_t column : pick_columns(options_.columns, row.fields.size())) {
      if (!is_word(row.fields[column], options_)) continue;
      row.fail(column, fmt::format("'{}' is not a number, but the line could be data; {}",
                                   printable(row.fields[column].text), remedy()));
    }
    row.fail(fmt::format("it could be a title, or data that lacks values; {}", remedy()));
  }

  std::string remedy() const {
    return fmt::format("if the data starts at line {}, set .skip_rows = {}", first_.line,
                       first_.line - 1);
  }

  const Row& first_;
  const LoadTextOptions& options_;
  Start start_;
  std::vector<Row> rows_;
  std::size_t header_line_ = 0;
};

}  // namespace

Start find_start(Rows rows, const LoadTextOptions& options) {
  rows.skip_lines(options.skip_rows.value_or(0));
  if (Row row; !Rows(rows).next(row)) return {rows};
  const std::optional<FirstRow> first = find_first_row(rows, options);
  if (!first) fail_without_data(rows, options);
  rows = rows.split_at(first->delimiter);
  return options.skip_rows ? Start{rows} : Headings(rows, first->row, options).check();
}

}  // namespace sinter::io::table
