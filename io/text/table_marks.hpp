// Which points, commas and spaces of a table are inside its numbers.
#pragma once

#include "io/text/table_layout.hpp"

namespace sinter::io::table {

/// Throws if the commas or spaces that were taken for delimiters may be inside numbers.
void check_numbers_are_whole(const Layout& layout, const Row& header, const Row& first);

/// The marks of the numbers to read. Throws if the options and the numbers leave them in doubt.
Marks find_marks(const Layout& layout, bool is_one_column, const LoadTextOptions& options);

}  // namespace sinter::io::table
