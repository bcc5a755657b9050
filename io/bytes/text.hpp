// Text that goes into files or comes out of them.
#pragma once

#include <string>
#include <string_view>

namespace sinter::io {

bool is_ascii(std::string_view text);

/// Throws a `FileError` unless `text`, which is called `what`, is well-formed UTF-8.
void require_utf8(std::string_view text, std::string_view what);

/// Whether `c` can stand between the numbers of a table, and the rule for an error if not.
bool can_delimit(char c);
inline constexpr std::string_view delimiter_rule =
    ".delimiter must be a tab, a space, or punctuation that is no quote and no part of a number";

/// The start of `text`, fit for an error: a damaged file must not flood or garble the terminal.
std::string printable(std::string_view text);

}  // namespace sinter::io
