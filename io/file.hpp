// Reading and replacing files. Each `FileError` gives the cause, and callers add the path.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace sinter::io {

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// A file or a pipe, read from its start.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// The next `count` bytes, called `what` if they are not all there. A count that came from the
  /// file itself is safe: memory is taken only for bytes that exist.
  std::vector<std::byte> read(std::size_t count, std::string_view what);

 private:
  Stream stream_;
  std::optional<std::size_t> remaining_;  ///< Unknown for a pipe.
};

/// The contents of a file, in pieces.
using Pieces = std::initializer_list<std::span<const std::byte>>;

/// Gives `path` these contents, or leaves it as it was. A symbolic link is followed, a file keeps
/// its permissions, and a pipe or device is simply written to.
void write_file(const std::filesystem::path& path, Pieces contents);

}  // namespace sinter::io
