// Elements as text, through a format string that the user gives.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sinter/array.hpp>

namespace sinter::io {

/// Throws `ValueError` unless `format` suits the elements of some dtype.
void check_format(std::string_view format);

/// `format_elements`, with this decimal mark in the numbers. The text around them stays as it is.
std::vector<std::string> format_with_mark(const Array& a, std::string_view format, char decimal);

}  // namespace sinter::io
