// Finding the delimiter of a table, and telling its headings from its data.
#pragma once

#include <sinter/io.hpp>

#include "io/text/table_rows.hpp"

namespace sinter::io::table {

struct Start {
  Rows rows;        ///< At the data.
  Row header = {};  ///< The line that names the columns, or else the last heading, or no fields.
};

/// Where the data starts. Throws rather than pass over a line that could be data.
Start find_start(const Rows& text, const LoadTextOptions& options);

}  // namespace sinter::io::table
