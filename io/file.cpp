#include "io/file.hpp"

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sinter/error.hpp>

namespace sinter::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with(int error_number) {
  throw FileError(std::generic_category().message(error_number));
}

void check(bool succeeded) {
  if (!succeeded) fail_with(errno);
}

Stream open_stream(const fs::path& path, const char* mode) {
  Stream stream(std::fopen(path.c_str(), mode));
  check(stream != nullptr);
  return stream;
}

void write_all(std::FILE* stream, const Contents& contents) {
  OutputFile file(stream);
  contents(file);
  check(std::fflush(stream) == 0);
}

// Unlike `fs::canonical`, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int longest_chain = 40;
  for (int links = 0; links <= longest_chain; ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  fail_with(ELOOP);
}

// The new contents reach the disk under another name, so the rename swaps one whole file for
// another.
void replace_file(const fs::path& path, const Contents& contents,
                  std::optional<mode_t> permissions) {
  const fs::path temporary =
      path.parent_path() / fmt::format(".sinter-{}-{:08x}.tmp", getpid(), std::random_device()());
  const Stream stream = open_stream(temporary, "wbxe");
  try {
    if (permissions) check(fchmod(fileno(stream.get()), *permissions) == 0);
    write_all(stream.get(), contents);
    check(fsync(fileno(stream.get())) == 0);
    check(std::rename(temporary.c_str(), path.c_str()) == 0);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

InputFile::InputFile(const fs::path& path) : stream_(open_stream(path, "rbe")) {
  struct stat status{};
  check(fstat(fileno(stream_.get()), &status) == 0);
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
    check(std::ferror(stream_.get()) == 0);
    if (got < wanted) fail_truncated(what, count, start + got);
  }
  position_ += count;
  return bytes;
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
  check(std::ferror(stream_.get()) == 0);
  position_ += bytes.size();
  return bytes;
}

std::optional<std::size_t> InputFile::remaining() const {
  if (!size_) return std::nullopt;
  return *size_ - std::min(position_, *size_);
}

void InputFile::seek(std::size_t position) {
  if (position == position_) return;
  check(fseeko(stream_.get(), static_cast<off_t>(position), SEEK_SET) == 0);
  position_ = position;
}

void OutputFile::write(std::span<const std::byte> bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
  position_ += bytes.size();
}

void write_file(const fs::path& path, const Contents& contents) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    check(errno == ENOENT);
    replace_file(follow_links(path), contents, std::nullopt);
  } else if (S_ISREG(status.st_mode)) {
    check(access(path.c_str(), W_OK) == 0);  // A rename would ignore that the file is read-only.
    replace_file(follow_links(path), contents, status.st_mode & ACCESSPERMS);
  } else {
    write_all(open_stream(path, "wbe").get(), contents);
  }
}

}  // namespace sinter::io
