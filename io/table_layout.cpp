#include "io/table_layout.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "io/table_headings.hpp"
#include "io/text.hpp"

namespace sinter::io::table {
namespace {

// Empty fields at the end of every row are trailing delimiters, unless the header names them.
class Extents {
 public:
  Extents(const Start& start, const LoadTextOptions& options) : start_(start) {
    visit_data(start.rows, options, [&](const Row& row) {
      add(row);
      return true;
    });
    if (start.names <= shortest_) width_ = std::max(width_, start.names);
  }

  std::size_t row_count() const { return row_count_; }
  std::size_t width() const { return width_; }
  const Row& first() const { return first_; }

 private:
  void add(const Row& row) {
    if (row_count_++ == 0) {
      first_ = row;
      shortest_ = row.fields.size();
    }
    if (row.fields.size() < width_) fail_ragged(row, row.fields.size(), width_);
    if (row.filled() > shortest_) fail_ragged(row, row.filled(), width_);
    width_ = std::max(width_, row.filled());
    shortest_ = std::min(shortest_, row.fields.size());
  }

  [[noreturn]] void fail_ragged(const Row& row, std::size_t found, std::size_t expected) const {
    row.fail(
        std::min(found, expected),
        fmt::format("the row has {} field{}, but those from line {} have {}; mend it, leave out "
                    "what is not data with .skip_rows or .max_rows, or set .delimiter{}",
                    found, found == 1 ? "" : "s", first_.line, expected,
                    start_.rows.delimiter() == ',' ? ", .decimal or .thousands" : ""));
  }

  const Start& start_;
  Row first_;
  std::size_t row_count_ = 0;
  std::size_t width_ = 1;
  std::size_t shortest_ = 0;
};

// Commas may be inside the numbers of one column. That is likely if every line is like 1,234, or if
// every line is like 1,5 and there is a sign of it: one name above them, or a line like 1,05.
void check_commas_delimit(const Start& start, const LoadTextOptions& options) {
  if (start.rows.delimiter() != ',' || options.delimiter || start.names > 1) return;
  bool all_grouped = true, all_fractions = true, has_sign = start.names == 1;
  Row first;
  visit_data(start.rows.split_at(';'), options, [&](const Row& row) {
    const std::string_view line = row.fields.front().text;
    if (line.find_first_not_of(',') == line.npos) return true;
    if (first.fields.empty()) first = row;
    all_grouped = all_grouped && is_number(line, {'.', ','});
    all_fractions = all_fractions && is_number(line, {',', '.'});
    has_sign = has_sign || (line.find(",0") != line.npos && !line.ends_with(",0"));
    return all_grouped || all_fractions;
  });
  if (!first.fields.empty() && (all_grouped || (all_fractions && has_sign))) {
    first.fail(0, fmt::format("'{}' could be one number or several; set .delimiter, .decimal or "
                              ".thousands to ','",
                              printable(first.fields.front().text)));
  }
}

// The first number that can be read in only one way decides for all.
class MarkFinder {
 public:
  MarkFinder(const Layout& layout, std::size_t width, const LoadTextOptions& options)
      : layout_(layout), width_(width), options_(options), thousands_(options.thousands) {}

  Marks find() && {
    visit_data(layout_.rows, options_, [&](const Row& row) {
      for (const std::size_t column : layout_.columns) add(row, column);
      return !(decimal_ && thousands_);
    });
    if (!decimal_ && doubt_) {
      const std::string_view text = doubt_->fields[doubtful_column_].text;
      doubt_->fail(doubtful_column_,
                   fmt::format("'{}' could have a fraction or be in thousands; set .decimal or "
                               ".thousands to '{}'",
                               printable(text), text[text.find_first_of(".,")]));
    }
    return {decimal_.value_or('.'), thousands_};
  }

 private:
  void add(const Row& row, std::size_t column) {
    const auto [text, is_quoted] = row.fields[column];
    const bool has_comma = text.find(',') != text.npos;
    if (!has_comma && decimal_ == '.') return;
    const bool has_point = text.find('.') != text.npos;
    if (has_comma && has_point) {
      const char last = text[text.find_last_of(".,")];
      if (thousands_ || !is_number(text, {last, other_mark(last)})) return;
      decimal_ = decimal_.value_or(last);
      thousands_ = other_mark(*decimal_);
    } else if (!decimal_ && (has_comma || has_point)) {
      // In a lone column, a bare comma may as well be the delimiter of a ragged row.
      if (has_comma && width_ == 1 && !is_quoted && !options_.delimiter) return;
      add_lone_mark(row, column, has_comma ? ',' : '.');
    }
  }

  // A point is in doubt only between semicolons, the delimiter of lands that write 1.234,5.
  void add_lone_mark(const Row& row, std::size_t column, char mark) {
    const std::string_view text = row.fields[column].text;
    if (!is_number(text, {mark, thousands_})) return;
    const bool may_group = !thousands_ && (mark == ',' || layout_.rows.delimiter() == ';');
    if (!may_group || !is_number(text, {other_mark(mark), mark})) {
      decimal_ = mark;
    } else if (!doubt_) {
      doubt_ = row;
      doubtful_column_ = column;
    }
  }

  const Layout& layout_;
  std::size_t width_;
  const LoadTextOptions& options_;
  std::optional<char> decimal_, thousands_;
  std::optional<Row> doubt_;
  std::size_t doubtful_column_ = 0;
};

}  // namespace

Layout find_layout(std::string_view text, const LoadTextOptions& options) {
  const Start start = find_start(Rows(text, options.comments), options);
  const Extents extents(start, options);
  Layout layout{start.rows, extents.row_count()};
  if (layout.row_count == 0) return layout;

  layout.columns = pick_columns(options.columns, extents.width());
  if (layout.columns.empty())
    extents.first().fail(
        fmt::format(".columns is out of range for its {} fields", extents.width()));
  check_commas_delimit(start, options);

  if (options.decimal) {
    layout.marks = {*options.decimal, options.thousands};
  } else if (options.thousands == '.' || options.thousands == ',') {
    layout.marks = {other_mark(*options.thousands), options.thousands};
  } else {
    layout.marks = MarkFinder(layout, extents.width(), options).find();
  }
  return layout;
}

}  // namespace sinter::io::table
