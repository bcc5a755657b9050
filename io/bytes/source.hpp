// Bytes that are read in order, wherever they come from.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sinter::io {

class Source {
 public:
  virtual ~Source() = default;

  /// The next `count` bytes, called `what` if they are not all there. A count that came from the
  /// file itself is safe: memory is taken only in proportion to bytes that exist.
  virtual std::vector<std::byte> read(std::size_t count, std::string_view what) = 0;

  /// The same bytes as characters.
  std::string read_text(std::size_t count, std::string_view what);

  /// The little-endian integer in the next `width` bytes.
  std::size_t read_unsigned(std::size_t width, std::string_view what);
};

/// Throws the `FileError` of a source that has `found` bytes where `what` needs more.
[[noreturn]] void fail_truncated(std::string_view what, std::size_t needed, std::size_t found);

}  // namespace sinter::io
