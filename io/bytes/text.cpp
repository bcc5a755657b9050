#include "io/bytes/text.hpp"

#include <algorithm>

#include <boost/nowide/utf/utf.hpp>
#include <fmt/format.h>

#include <sinter/error.hpp>

namespace sinter::io {
namespace {

namespace utf = boost::nowide::utf;

struct Character {
  utf::code_point code = 0;
  std::size_t length = 0;  ///< Zero if the bytes are not UTF-8.
};

Character first_character(std::string_view text) {
  auto end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {code, static_cast<std::size_t>(end - text.begin())};
}

bool is_control(utf::code_point code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

void require_utf8(std::string_view text, std::string_view what) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = first_character(rest).length;
    if (length == 0) throw FileError(fmt::format("{} '{}' is not UTF-8", what, printable(text)));
    rest.remove_prefix(length);
  }
}

bool can_delimit(char c) {
  constexpr std::string_view delimiters = "\t !#$%&'*,/:;<=>?@[\\]^_`{|}~";
  return delimiters.find(c) != delimiters.npos;
}

std::string printable(std::string_view text) {
  constexpr std::size_t longest = 120;
  std::string shown;
  while (!text.empty() && shown.size() < longest) {
    const auto [code, length] = first_character(text);
    shown += length == 0 || is_control(code) ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text.empty() ? shown : shown + "...";
}

}  // namespace sinter::io
