#include "io/text/table_headings.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/text.hpp"
#include "io/text/table_numbers.hpp"

namespace sinter::io::table {
namespace {

constexpr int rows_searched = 1000;

bool has_number(const Row& row) {
  return std::ranges::any_of(row.fields, is_any_number, &Field::text);
}

std::size_t count_words(const Row& row) {
  return static_cast<std::size_t>(std::ranges::count_if(row.fields, is_word, &Field::text));
}

// Whether the columns to read hold no word, in a row that has a number or has something in them.
bool is_data(const Row& row, const LoadTextOptions& options) {
  std::vector<std::size_t> columns = pick_columns(options.columns, row.filled());
  if (columns.empty()) columns = pick_columns(options.columns, row.fields.size());
  bool has_value = !columns.empty() && has_number(row);
  for (const std::size_t column : columns) {
    if (is_word(row.fields[column].text)) return false;
    has_value = has_value || !row.fields[column].text.empty();
  }
  return has_value;
}

// In order of preference: 1,5;2,5 has two fields, and so has 1,5 unless numbers hold commas.
std::string possible_delimiters(const LoadTextOptions& options) {
  if (options.delimiter) return {*options.delimiter};
  const bool numbers_hold_commas =
      options.decimal == ',' || options.thousands == ',' || options.thousands == '.';
  std::string delimiters = numbers_hold_commas ? ";\t| ," : ";\t|, ";
  if (options.thousands == ' ') delimiters = options.decimal == ',' ? ";\t|" : ";\t|,";
  std::erase_if(delimiters, [&](char c) { return options.comments.starts_with(c); });
  return delimiters;
}

struct Cut {
  char delimiter;
  Row row;
};

// The earliest row that passes `test` when some delimiter cuts it, with the one that cuts it best.
template <class Test>
std::optional<Cut> find_row(const Rows& start, const LoadTextOptions& options, const Test& test) {
  const auto rank = [&](const Cut& cut) {
    const auto has_space = [](const Field& f) {
      return !f.is_quoted && f.text.find(' ') != f.text.npos;
    };
    const bool is_absent = cut.delimiter != ' ' && cut.row.fields.size() == 1;
    const bool leaves_spaces = cut.delimiter == ',' && options.thousands != ' ' &&
                               std::ranges::any_of(cut.row.fields, has_space);  // As in 1,5 234,5.
    return std::tuple(cut.row.line, count_words(cut.row), is_absent || leaves_spaces);
  };
  std::optional<Cut> best;
  for (const char delimiter : possible_delimiters(options)) {
    Rows rows = start.split_at(delimiter);
    Cut cut{delimiter, {}};
    for (int count = 0; count < rows_searched && rows.next(cut.row); ++count) {
      if (best && cut.row.line > best->row.line) break;
      if (test(cut.row) && (!best || rank(cut) < rank(*best))) best = cut;
    }
  }
  return best;
}

// No row is all data. The first with a number, or else with the start of one, shows what is wrong.
[[noreturn]] void fail_without_data(const Rows& rows, const LoadTextOptions& options) {
  std::optional<Cut> cut = find_row(rows, options, has_number);
  if (!cut)
    cut = find_row(rows, options, [](const Row& row) {
      return row.fields[0].text.find_first_of("0123456789") == 0;
    });
  if (cut) {
    const Row& row = cut->row;
    for (const std::size_t column : require_columns(options.columns, row.fields.size(), row)) {
      if (!is_word(row.fields[column].text)) continue;
      row.fail(column, fmt::format("'{}' is not a number; pick the columns of numbers with "
                                   ".columns, or set .delimiter or .comments",
                                   printable(row.fields[column].text)));
    }
  }
  throw FileError(fmt::format(
      "it has no numbers in its first {} rows; if they come later, or it has none, set .skip_rows",
      rows_searched));
}

// The first word of `row` that is no label: `first` has a value there, or is of another length.
std::optional<std::size_t> find_name(const Row& row, const Row& first) {
  for (std::size_t column = 0; column < row.fields.size(); ++column) {
    if (!is_word(row.fields[column].text)) continue;
    if (row.fields.size() < first.filled() || column >= first.fields.size()) return column;
    if (const std::string_view below = first.fields[column].text; !below.empty() && !is_word(below))
      return column;
  }
  return std::nullopt;
}

bool starts_with_name(const Row& row, const Row& first) {
  return is_word(row.fields[0].text) && !is_word(first.fields[0].text);
}

// Whether a line of names and numbers is no title, but data with a word where a number belongs.
bool resembles_data(const Row& row, const Row& first) {
  return row.is_as_wide_as(first) && !starts_with_name(row, first) &&
         2 * count_words(row) <= row.filled();
}

// Whether a line under the header holds values such as <0.1 or 5%, and not more names.
bool holds_damaged_values(const Row& row, const Row& header, const Row& first) {
  const auto is_damaged = [](const Field& field) {
    const auto start = static_cast<unsigned char>(field.text.empty() ? 'a' : field.text[0]);
    return start < 0x80 && !std::isalpha(start) &&
           field.text.find_first_of("0123456789") != field.text.npos;
  };
  return header.is_as_wide_as(first) && row.is_as_wide_as(first) &&
         std::ranges::all_of(row.fields, is_damaged);
}

// Moves past the last heading, which is a line of names and no number, and the titles above it.
// Between spaces, a sentence with a number may stand in for the header.
void pass_headings(Start& start, const Row& first) {
  std::optional<Row> suspect;
  Rows rows = start.rows;
  for (Row row; rows.next(row) && row.line < first.line;) {
    if (!find_name(row, first)) continue;
    const bool is_sentence =
        rows.delimiter() == ' ' && starts_with_name(row, first) && !row.is_as_wide_as(first);
    if (holds_damaged_values(row, start.header, first)) {
      if (!suspect) suspect = row;
    } else if (!has_number(row) || (is_sentence && !start.header.is_as_wide_as(first))) {
      start = {rows, row};
      suspect.reset();
    } else if (!suspect || resembles_data(row, first)) {
      suspect = row;
      if (resembles_data(row, first)) break;
    }
  }
  if (!suspect) return;
  const std::size_t column = *find_name(*suspect, first);
  suspect->fail(column,
                fmt::format("'{}' is not a number, but the line has one and so could be data; "
                            "if the data starts at line {}, set .skip_rows = {}",
                            printable(suspect->fields[column].text), first.line, first.line - 1));
}

// The header may be a comment, as `save_text` writes it, or be skipped, or hold a '#'.
void look_again_for_header(Start& start, const Rows& text, const Row& first) {
  Rows rows = text.split_at(start.rows.delimiter()).without_comments();
  for (Row row;
       start.header.filled() < first.filled() && rows.next(row) && row.line < first.line;) {
    if (row.line >= start.header.line && row.filled() == first.filled() && count_words(row) > 0)
      start.header = row;
  }
}

// pandas writes the header of a table with numbered columns as ",0,1", above an index.
bool could_be_header(const Row& row, const Row& next) {
  const std::string_view corner = row.fields[0].text, below = next.fields[0].text;
  if (is_word(corner)) return is_any_number(below);
  return corner.empty() && !below.empty() && row.filled() > 1 &&
         (row.fields[1].text == "0" || below == "0" || is_word(below));
}

// With no header to mark the start of the data, the first row needs a second look.
void check_first_row(Rows rows, const Row& first) {
  Row row, next;
  rows.next(row);
  const bool has_only_labels = row.line < first.line && count_words(row) > 0;
  if (has_only_labels || (rows.next(next) && could_be_header(row, next))) {
    row.fail(
        fmt::format("it could be a heading or data; set .skip_rows = {} to pass over it, or {} "
                    "to read it",
                    row.line, row.line - 1));
  }
}

}  // namespace

Start find_start(const Rows& text, const LoadTextOptions& options) {
  Rows rows = text;
  rows.skip_lines(options.skip_rows.value_or(0));
  if (Row row; !Rows(rows).next(row)) return {rows};
  const std::optional<Cut> first =
      find_row(rows, options, [&](const Row& row) { return is_data(row, options); });
  if (!first) fail_without_data(rows, options);

  Start start{rows.split_at(first->delimiter)};
  if (!options.skip_rows) pass_headings(start, first->row);
  if (first->delimiter != ' ') look_again_for_header(start, text, first->row);
  if (options.skip_rows) return start;

  // Rows of only delimiters are a margin until the table starts.
  const bool has_header = start.header.filled() >= first->row.filled();
  rows = start.rows;
  for (Row row; rows.next(row) && row.is_spacer(); start.rows = rows) {
    if (row.line > start.header.line && (has_header || options.missing)) break;
  }
  if (!has_header) check_first_row(start.rows, first->row);
  return start;
}

}  // namespace sinter::io::table
