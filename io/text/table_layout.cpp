#include "io/text/table_layout.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "io/text/table_headings.hpp"
#include "io/text/table_marks.hpp"

namespace sinter::io::table {
namespace {

// The size of the data, up to the first row of another length. Empty fields at the end of every row
// are trailing delimiters, unless the header names them.
struct Extents {
  Extents(const Start& start, const LoadTextOptions& options) {
    const auto most = static_cast<std::size_t>(options.max_rows.value_or(INT64_MAX));
    std::optional<Row> spacer;
    Rows rows = start.rows;
    for (Row row; row_count < most && !ragged && rows.next(row);) {
      if (row.is_spacer() && !options.missing) {
        if (!spacer) spacer = row;
        continue;
      }
      if (!gap) gap = spacer;
      if (row_count++ == 0) first = row;
      if (!add(row)) ragged = row;
    }
    if (!ragged && start.header.filled() >= width) add(start.header);
  }

  bool add(const Row& row) {
    const std::size_t filled = row.filled();
    if (row.fields.size() < width || filled > shortest) return false;
    width = std::max(width, filled);
    shortest = std::min(shortest, row.fields.size());
    is_used.resize(width);
    for (std::size_t column = 0; column < filled; ++column) {
      if (!row.fields[column].text.empty()) is_used[column] = true;
    }
    return true;
  }

  std::size_t row_count = 0, width = 1, shortest = SIZE_MAX;
  std::vector<bool> is_used;  // Whether each column has a value or a name.
  Row first;
  std::optional<Row> ragged;
  std::optional<Row> gap;  // A row of only delimiters, with data after it.
};

void check_rectangular(const Extents& extents, char delimiter) {
  if (extents.gap) {
    extents.gap->fail(
        0, "every field of the row is empty; give them a value with .missing, or delete the row");
  }
  if (!extents.ragged) return;
  const Row& row = *extents.ragged;
  const std::size_t found = row.fields.size() < extents.width ? row.fields.size() : row.filled();
  row.fail(std::min(found, extents.width),
           fmt::format("the row has {} field{}, but those from line {} have {}; mend it, leave out "
                       "what is not data with .skip_rows or .max_rows, or set .delimiter{}",
                       found, found == 1 ? "" : "s", extents.first.line, extents.width,
                       delimiter == ',' || delimiter == ' ' ? ", .decimal or .thousands" : ""));
}

// Tabs that leave rows uneven or a column unused are there to line the numbers up, unless the
// header has more names than that would leave columns.
void merge_aligning_tabs(Start& start, Extents& extents, const LoadTextOptions& options) {
  if (!extents.ragged && std::ranges::count(extents.is_used, false) == 0) return;
  const Start aligned{start.rows.split_at(' ')};
  Extents merged(aligned, options);
  const auto names = std::ranges::count_if(start.header.fields,
                                           [](const Field& field) { return !field.text.empty(); });
  if (std::cmp_greater(names, merged.width)) return;
  start.rows = aligned.rows;
  extents = std::move(merged);
}

}  // namespace

Layout find_layout(std::string_view text, const LoadTextOptions& options) {
  Start start = find_start(Rows(text, options.comments), options);
  Extents extents(start, options);
  if (start.rows.delimiter() == '\t' && !options.delimiter && !options.missing)
    merge_aligning_tabs(start, extents, options);

  Layout layout{start.rows, extents.row_count};
  if (layout.row_count == 0) return layout;
  check_rectangular(extents, layout.rows.delimiter());
  if (!options.delimiter) check_numbers_are_whole(layout, start.header, extents.first);
  layout.columns = require_columns(options.columns, extents.width, extents.first);
  layout.marks = find_marks(layout, extents.width == 1, options);
  return layout;
}

}  // namespace sinter::io::table
