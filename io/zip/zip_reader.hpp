// Reading one member of a zip archive.
#pragma once

#include <optional>

#include "io/bytes/file.hpp"
#include "io/bytes/source.hpp"
#include "io/zip/deflate.hpp"
#include "io/zip/zip_directory.hpp"

namespace sinter::io::zip {

/// A member's contents. The read that reaches their end also checks their length and CRC.
class MemberReader final : public Source {
 public:
  MemberReader(InputFile& file, const Member& member);
  MemberReader(const MemberReader&) = delete;
  MemberReader& operator=(const MemberReader&) = delete;

  std::vector<std::byte> read(std::size_t count, std::string_view what) override;

  /// How many bytes are left to read, if the directory is right.
  std::size_t remaining() const { return member_.entry.size - unpacked_; }

  /// Checks the rest of the contents without keeping them.
  void skip_to_end();

 private:
  std::vector<std::byte> unpack(std::size_t count);
  std::vector<std::byte> read_packed(std::size_t most);
  void check_end();

  InputFile& file_;
  const Member& member_;
  std::optional<Inflater> inflater_;
  std::size_t packed_ = 0;
  std::size_t unpacked_ = 0;
  std::uint32_t crc_ = 0;
};

}  // namespace sinter::io::zip
