#include "io/text/encoding.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <fmt/format.h>
#include <iconv.h>

#include <sinter/error.hpp>

namespace sinter::io {
namespace {

std::string from_utf16(std::string bytes) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t unread = bytes.size(), room = text.size();

  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw FileError("the C library cannot convert UTF-16; save the file as UTF-8");
  iconv(converter, &input, &unread, &output, &room);
  iconv_close(converter);
  if (unread > 0)
    throw FileError(fmt::format("its UTF-16 is damaged at byte {}", bytes.size() - unread));
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string decode_text(std::string bytes, std::string_view remedy) {
  constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = is_utf16 ? from_utf16(std::move(bytes)) : std::move(bytes);
  if (text.starts_with(utf8_mark)) text.erase(0, utf8_mark.size());
  if (const std::size_t null = text.find('\0'); null != text.npos) {
    throw FileError(fmt::format(
        "line {} has a null character, so this is not text in UTF-8, or in UTF-16 with a "
        "byte-order mark; {}",
        1 + std::ranges::count(std::string_view(text).substr(0, null), '\n'), remedy));
  }
  return text;
}

}  // namespace sinter::io
