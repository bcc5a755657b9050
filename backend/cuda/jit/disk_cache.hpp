#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sinter::cuda {

/// Values that outlast the process, a file each, for any number of threads and processes at once.
/// It never fails: what cannot be written is dropped, and what cannot be trusted is absent.
class DiskCache {
 public:
  static constexpr std::int64_t usual_capacity = 256 << 20;

  /// Makes `folder`, and stays off if that is empty or if anyone else could write there.
  explicit DiskCache(std::filesystem::path folder, std::int64_t capacity = usual_capacity);

  /// The folder that the environment asks for; empty for none.
  static std::filesystem::path configured_folder();
  /// The cache in that folder.
  static DiskCache& for_this_user();

  std::optional<std::string> read(std::string_view key) const;
  /// Past the capacity, the entries that have gone unread for longest are removed.
  void write(std::string_view key, std::string_view value);

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::int64_t capacity_;
  std::atomic<std::int64_t> allowance_ =
      0;  // What may be written before the folder is measured again.
};

}  // namespace sinter::cuda
