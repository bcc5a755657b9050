// From the bytes of a text file to its text.
#pragma once

#include <string>
#include <string_view>

namespace sinter::io {

/// The text without its byte-order mark, in UTF-8 if that names an encoding. Other bytes are kept:
/// numbers are the same in every encoding that extends ASCII.
/// The error for bytes that are no text ends with the `remedy`.
std::string decode_text(std::string bytes, std::string_view remedy);

}  // namespace sinter::io
