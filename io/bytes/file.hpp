// Open files. Each `FileError` gives the cause, and callers add the path.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/bytes/source.hpp"

namespace sinter::io {

/// Throws the `FileError` for a value of `errno`.
[[noreturn]] void fail_with(int error_number);

/// Does so with `errno` itself, unless the system call that set it succeeded.
void check_system(bool succeeded);

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// A file or a pipe, read from its start.
class InputFile final : public Source {
 public:
  explicit InputFile(const std::filesystem::path& path);

  std::vector<std::byte> read(std::size_t count, std::string_view what) override;

  /// Fills `bytes` from `position` on without moving, which a pipe cannot do. Threads may do this
  /// at once.
  void read_at(std::size_t position, std::span<std::byte> bytes, std::string_view what) const;

  /// How many bytes lie before the next to be read.
  std::size_t position() const { return position_; }

  /// Passes over the bytes that `read` would give.
  void skip(std::size_t count, std::string_view what);

  /// All the bytes that are left.
  std::string read_to_end();

  /// How many bytes are left to read, which is unknown for a pipe.
  std::optional<std::size_t> remaining() const;

  /// Moves to `position`, which a pipe cannot do.
  void seek(std::size_t position);

 private:
  Stream stream_;
  std::optional<std::size_t> size_;
  std::size_t position_ = 0;
};

/// A file or a pipe that `write_file` has opened.
class OutputFile {
 public:
  explicit OutputFile(std::FILE* stream) : stream_(stream) {}

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// How many bytes have been written.
  std::size_t position() const { return position_; }

 private:
  std::FILE* stream_;
  std::size_t position_ = 0;
};

}  // namespace sinter::io
