// Elements as text, through a format string that the user gives.
#pragma once

#include <string_view>

namespace sinter::io {

/// Throws `ValueError` unless `format` suits the elements of some dtype.
void check_format(std::string_view format);

}  // namespace sinter::io
