#include "io/bytes/source.hpp"

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/fields.hpp"

namespace sinter::io {

std::string Source::read_text(std::size_t count, std::string_view what) {
  const std::vector<std::byte> bytes = read(count, what);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::size_t Source::read_unsigned(std::size_t width, std::string_view what) {
  return from_little_endian(read_text(width, what));
}

void fail_truncated(std::string_view what, std::size_t needed, std::size_t found) {
  throw FileError(fmt::format("it is truncated: {} takes {} bytes, but only {} are there", what,
                              needed, found));
}

}  // namespace sinter::io
