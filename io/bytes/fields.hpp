// The little-endian fields of binary records.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "io/bytes/source.hpp"

namespace sinter::io {

static_assert(sizeof(std::size_t) == 8, "sizes and offsets in files have 64 bits");

inline std::size_t from_little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return value;
}

inline std::string little_endian(std::size_t value, std::size_t width) {
  std::string bytes(width, '\0');
  for (std::size_t i = 0; i < width; ++i) bytes[i] = static_cast<char>(value >> (8 * i));
  return bytes;
}

/// Takes fields off the front of a record, which is called `what` if it runs out.
class Fields {
 public:
  Fields(std::string_view record, std::string_view what) : rest_(record), what_(what) {}

  std::size_t remaining() const { return rest_.size(); }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail_truncated(what_, count, rest_.size());
    const std::string_view field = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return field;
  }

  std::size_t take_unsigned(std::size_t width) { return from_little_endian(take(width)); }

 private:
  std::string_view rest_;
  std::string_view what_;
};

}  // namespace sinter::io
