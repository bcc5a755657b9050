// What must be known of a whole table before its first number can be read.
#pragma once

#include <cstddef>
#include <vector>

#include <sinter/io.hpp>

#include "io/text/table_numbers.hpp"
#include "io/text/table_rows.hpp"

namespace sinter::io::table {

struct Layout {
  Rows rows;  ///< At the data.
  std::size_t row_count = 0;
  std::vector<std::size_t> columns = {};  ///< Those to read, which every row has.
  Marks marks = {};

  /// Calls `test` with each row of data, until it fails. True if it never does.
  template <class Test>
  bool all_rows(const Test& test) const {
    Rows rest = rows;
    Row row;
    for (std::size_t count = 0; count < row_count && rest.next(row); ++count) {
      if (!test(row)) return false;
    }
    return true;
  }
};

/// Finds what the options leave out. Throws if the table is ragged, or can be read in two ways.
Layout find_layout(std::string_view text, const LoadTextOptions& options);

}  // namespace sinter::io::table
