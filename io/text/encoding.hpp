// From the bytes of a text file to its text.
#pragma once

#include <string>

namespace sinter::io {

/// The text without its byte-order mark, in UTF-8 if that names an encoding. Other bytes are kept:
/// numbers are the same in every encoding that extends ASCII.
std::string decode_text(std::string bytes);

}  // namespace sinter::io
