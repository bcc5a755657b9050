#include "io/text.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include <sinter/error.hpp>

namespace sinter::io {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  ///< Zero if the bytes are not UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {};

  char32_t code = lead & (0x7fu >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6 | static_cast<char32_t>(byte & 0x3f);
  }
  constexpr char32_t first_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < first_of_length[length] || code > 0x10ffff || is_surrogate) return {};
  return {code, length};
}

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

void require_utf8(std::string_view name) {
  for (std::string_view rest = name; !rest.empty();) {
    const std::size_t length = first_character(rest).length;
    if (length == 0) throw FileError(fmt::format("the name '{}' is not UTF-8", printable(name)));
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
