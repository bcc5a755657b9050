#include "io/bytes/file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include <sinter/error.hpp>

namespace sinter::io {

void fail_with(int error_number) { throw FileError(std::generic_category().message(error_number)); }

void check_system(bool succeeded) {
  if (!succeeded) fail_with(errno);
}

InputFile::InputFile(const std::filesystem::path& path) : stream_(std::fopen(path.c_str(), "rbe")) {
  check_system(stream_ != nullptr);
  struct stat status{};
  check_system(fstat(fileno(stream_.get()), &status) == 0);
  if (S_ISDIR(status.st_mode)) fail_with(EISDIR);
  if (S_ISREG(status.st_mode)) size_ = static_cast<std::size_t>(status.st_size);
}

std::vector<std::byte> InputFile::read(std::size_t count, std::string_view what) {
  const std::optional<std::size_t> available = remaining();
  if (available && count > *available) fail_truncated(what, count, *available);
  constexpr std::size_t pipe_chunk = 1 << 20;
  std::vector<std::byte> bytes;
  while (bytes.size() < count) {
    const std::size_t start = bytes.size();
    const std::size_t wanted = std::min(count - start, available.value_or(pipe_chunk));
    bytes.resize(start + wanted);
    const std::size_t got = std::fread(bytes.data() + start, 1, wanted, stream_.get());
    check_system(std::ferror(stream_.get()) == 0);
    if (got < wanted) fail_truncated(what, count, start + got);
  }
  position_ += count;
  return bytes;
}

void InputFile::read_at(std::size_t position, std::span<std::byte> bytes,
                        std::string_view what) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(fileno(stream_.get()), &bytes[done], bytes.size() - done,
                              static_cast<off_t>(position + done));
    check_system(got >= 0);
    if (got == 0) fail_truncated(what, bytes.size(), done);
    done += static_cast<std::size_t>(got);
  }
}

void InputFile::skip(std::size_t count, std::string_view what) {
  if (remaining() >= count) {
    seek(position_ + count);
  } else {
    read(count, what);
  }
}

std::string InputFile::read_to_end() {
  std::string bytes;
  bytes.reserve(remaining().value_or(0));
  char chunk[1 << 14];
  while (const std::size_t got = std::fread(chunk, 1, sizeof chunk, stream_.get()))
    bytes.append(chunk, got);
  check_system(std::ferror(stream_.get()) == 0);
  position_ += bytes.size();
  return bytes;
}

std::optional<std::size_t> InputFile::remaining() const {
  if (!size_) return std::nullopt;
  return *size_ - std::min(position_, *size_);
}

void InputFile::seek(std::size_t position) {
  if (position == position_) return;
  check_system(fseeko(stream_.get(), static_cast<off_t>(position), SEEK_SET) == 0);
  position_ = position;
}

void OutputFile::write(std::span<const std::byte> bytes) {
  check_system(bytes.empty() ||
               std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
  position_ += bytes.size();
}

}  // namespace sinter::io
