// What must be known of a whole table before its first number can be read.
#pragma once

#include <cstddef>
#include <vector>

#include <sinter/io.hpp>

#include "io/table_numbers.hpp"
#include "io/table_rows.hpp"

namespace sinter::io::table {

struct Layout {
  Rows rows;  ///< At the data.
  std::size_t row_count = 0;
  std::vector<std::size_t> columns = {};  ///< Those to read, which every row has.
  Marks marks = {};
};

/// Finds what the options leave out. Throws if the table is ragged, or can be read in two ways.
Layout find_layout(std::string_view text, const LoadTextOptions& options);

/// Calls `visit` with each row of data, until it returns false.
template <class Visit>
void visit_data(Rows rows, const LoadTextOptions& options, const Visit& visit) {
  Row row;
  for (std::int64_t count = 0; count != options.max_rows && rows.next(row);) {
    if (row.is_spacer() && !options.missing) continue;
    if (!visit(row)) return;
    ++count;
  }
}

}  // namespace sinter::io::table
