// Text that goes into files or comes out of them.
#pragma once

#include <string>
#include <string_view>

namespace sinter::io {

bool is_ascii(std::string_view text);

/// Throws a `FileError` unless an array's name is well-formed UTF-8.
void require_utf8(std::string_view name);

/// The start of `text`, fit for an error: a damaged file must not flood or garble the terminal.
std::string printable(std::string_view text);

}  // namespace sinter::io
