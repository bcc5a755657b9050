#include "backend/cuda/jit/disk_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <boost/crc.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sinter::cuda {
namespace {

namespace fs = std::filesystem;

// An entry is the key, the value, and the checksum of both in hexadecimal.
constexpr std::size_t checksum_digits = 16;
constexpr std::string_view extension = ".kernel";

std::string checksum(std::string_view bytes) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;  // CRC-64/XZ.
  crc.process_bytes(bytes.data(), bytes.size());
  return fmt::format("{:016x}", crc.checksum());
}

// With its length in front, no key is the start of another.
std::string heading(std::string_view key) { return fmt::format("{}\n{}", key.size(), key); }

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int number() const { return number_; }

 private:
  int number_;
};

// An entry is code that will run, so it must be the user's alone.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_private_folders(const fs::path& folder) {
  fs::path so_far;
  for (const fs::path& part : folder) mkdir((so_far /= part).c_str(), S_IRWXU);
}

// Writing past this limit would raise a signal.
bool within_file_size_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

fs::path from_environment(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::int64_t capacity) : capacity_(capacity) {
  std::error_code failed;
  folder = fs::absolute(folder, failed);  // The program may change its working folder.
  if (failed || folder.empty()) return;
  make_private_folders(folder);
  struct stat status{};
  if (stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && is_private(status)) {
    folder_ = std::move(folder);
  }
}

// Entries have a folder to themselves, so that one which is named here may be shared or in use.
fs::path DiskCache::configured_folder() {
  if (const char* setting = secure_getenv("SINTER_CACHE_DIR")) {
    const std::string_view text = setting;
    const bool off = text.empty() || text == "off" || text == "0" || text == "none";
    return off ? fs::path() : fs::path(text) / "kernels";
  }
  if (const fs::path all = from_environment("XDG_CACHE_HOME"); all.is_absolute())
    return all / "sinter/kernels";
  const fs::path home = from_environment("HOME");
  return home.is_absolute() ? home / ".cache/sinter/kernels" : fs::path();
}

DiskCache& DiskCache::for_this_user() {
  static auto* const cache = new DiskCache(configured_folder());
  return *cache;
}

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / checksum(key).append(extension);
}

std::optional<std::string> DiskCache::read(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const Descriptor file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  const std::string expected = heading(key);
  struct stat status{};
  if (fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status) ||
      status.st_size > capacity_ ||
      std::cmp_less(status.st_size, expected.size() + checksum_digits)) {
    return std::nullopt;
  }
  std::string entry(static_cast<std::size_t>(status.st_size), '\0');
  if (::read(file.number(), entry.data(), entry.size()) != status.st_size) return std::nullopt;
  const std::string_view contents(entry.data(), entry.size() - checksum_digits);
  if (!contents.starts_with(expected) || !entry.ends_with(checksum(contents))) return std::nullopt;
  futimens(file.number(), nullptr);
  return std::string(contents.substr(expected.size()));
}

// There is no sync, since an entry that a crash cuts short fails its checksum.
void DiskCache::write(std::string_view key, std::string_view value) {
  if (folder_.empty()) return;
  std::string entry = heading(key).append(value);
  entry += checksum(entry);
  const std::int64_t bytes = std::ssize(entry);
  if (bytes > capacity_ / 2 || !within_file_size_limit(entry.size())) return;

  const fs::path path = path_of(key);
  std::string draft = path.string() + "-XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.number() < 0) return;
  if (::write(file.number(), entry.data(), entry.size()) != bytes ||
      rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
  }
  if (allowance_.fetch_sub(bytes) >= bytes) return;
  allowance_ = capacity_ / 16;
  trim();
}

// It leaves room for the allowance, and also clears away drafts that a killed process left.
void DiskCache::trim() const {
  struct Entry {
    std::pair<time_t, long> last_use;
    std::int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::int64_t total = 0;
  std::error_code failed;
  for (fs::directory_iterator next(folder_, failed); !failed && next != fs::directory_iterator();
       next.increment(failed)) {
    struct stat status{};
    const fs::path& path = next->path();
    if (path.filename().native().find(extension) != checksum_digits ||
        lstat(path.c_str(), &status) != 0)
      continue;
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, path});
    total += status.st_size;
  }
  std::ranges::sort(entries, {}, &Entry::last_use);
  for (const Entry& entry : entries) {
    if (total <= capacity_ - capacity_ / 16) break;
    unlink(entry.path.c_str());
    total -= entry.bytes;
  }
}

}  // namespace sinter::cuda
