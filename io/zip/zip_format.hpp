// What readers and writers of zip archives agree on. An archive is
//
//   a local header and data for each member,
//   the directory, with an entry for each member,
//   a zip64 end record and its locator, if a number is too large for the end record,
//   the end record, and a comment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sinter::io::zip {

inline constexpr std::string_view local_signature = "PK\3\4";
inline constexpr std::string_view entry_signature = "PK\1\2";
inline constexpr std::string_view end64_signature = "PK\6\6";
inline constexpr std::string_view locator_signature = "PK\6\7";
inline constexpr std::string_view end_signature = "PK\5\6";

// The sizes of the records, without their names, extra fields and comments.
inline constexpr std::size_t local_size = 30;
inline constexpr std::size_t end64_size = 56;
inline constexpr std::size_t locator_size = 20;
inline constexpr std::size_t end_size = 22;

inline constexpr std::size_t largest_16_bit = 0xffff;
/// In a 32-bit field, this says that the number is in the extra field tagged `zip64_tag`.
inline constexpr std::size_t see_zip64 = 0xffff'ffff;
inline constexpr std::size_t zip64_tag = 1;

inline constexpr std::size_t encrypted_flag = 1 << 0;
inline constexpr std::size_t utf8_flag = 1 << 11;

/// How a member is compressed. A file may name others.
enum class Method : std::uint16_t { stored = 0, deflated = 8 };

/// What the directory says of a member.
struct Entry {
  std::string name;
  std::size_t flags = 0;
  Method method = Method::stored;
  std::uint32_t crc = 0;
  std::size_t size = 0;
  std::size_t packed_size = 0;
  std::size_t offset = 0;  ///< Of the local header.
};

}  // namespace sinter::io::zip
