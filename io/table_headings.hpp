// Finding the delimiter of a table, and telling its titles and header from its data.
#pragma once

#include <cstddef>

#include <sinter/io.hpp>

#include "io/table_rows.hpp"

namespace sinter::io::table {

struct Start {
  Rows rows;              ///< At the data.
  std::size_t names = 0;  ///< The fields in the last line of words above it, if there is one.
};

/// Where the data starts. Throws rather than pass over a line that could be data.
Start find_start(Rows rows, const LoadTextOptions& options);

}  // namespace sinter::io::table
