#include "io/zip/zip_writer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/fields.hpp"
#include "io/bytes/text.hpp"

namespace sinter::io::zip {
namespace {

constexpr std::size_t zip64_version = 45;
constexpr std::size_t made_on_unix = 3 << 8;
constexpr std::size_t first_of_january_1980 = 1 << 5 | 1;
constexpr std::size_t owner_reads_and_writes = 0600 << 16;
constexpr std::size_t largest_narrow = 0x7fff'ffff;  // Some readers take 32-bit fields as signed.

std::string u16(std::size_t value) { return little_endian(value, 2); }
std::string u32(std::size_t value) { return little_endian(value, 4); }
std::string u64(std::size_t value) { return little_endian(value, 8); }

std::string zip64_field(const std::string& numbers) {
  return numbers.empty() ? "" : u16(zip64_tag) + u16(numbers.size()) + numbers;
}

// The run of fields that a local header and a directory entry have in common.
std::string shared_fields(const Entry& entry, bool wide_sizes, std::string_view extra) {
  std::string fields = u16(zip64_version) + u16(entry.flags);
  fields += u16(static_cast<std::size_t>(entry.method));
  fields += u16(0) + u16(first_of_january_1980);
  fields += u32(entry.crc);
  fields += u32(wide_sizes ? see_zip64 : entry.packed_size);
  fields += u32(wide_sizes ? see_zip64 : entry.size);
  return fields + u16(entry.name.size()) + u16(extra.size());
}

std::string local_header(const Entry& entry) {
  const std::string extra = zip64_field(u64(entry.size) + u64(entry.packed_size));
  return std::string(local_signature) + shared_fields(entry, true, extra) + entry.name + extra;
}

std::string directory_entry(const Entry& entry) {
  const bool wide_sizes = std::max(entry.size, entry.packed_size) > largest_narrow;
  const bool wide_offset = entry.offset > largest_narrow;
  const std::string extra =
      zip64_field((wide_sizes ? u64(entry.size) + u64(entry.packed_size) : "") +
                  (wide_offset ? u64(entry.offset) : ""));
  std::string record(entry_signature);
  record += u16(made_on_unix | zip64_version) + shared_fields(entry, wide_sizes, extra);
  record += u16(0) + u16(0) + u16(0);  // No comment, the only disk, and binary contents.
  record += u32(owner_reads_and_writes) + u32(wide_offset ? see_zip64 : entry.offset);
  return record + entry.name + extra;
}

std::string end64_record(std::size_t entry_count, std::size_t size, std::size_t offset) {
  std::string fields = u16(zip64_version) + u16(zip64_version);
  fields += u32(0) + u32(0) + u64(entry_count);  // The only disk has every entry.
  fields += u64(entry_count) + u64(size) + u64(offset);
  return std::string(end64_signature) + u64(fields.size()) + fields;
}

std::string locator(std::size_t end64_offset) {
  constexpr std::size_t disk_count = 1;
  return std::string(locator_signature) + u32(0) + u64(end64_offset) + u32(disk_count);
}

std::string end_record(std::size_t entry_count, std::size_t size, std::size_t offset) {
  const std::string count = u16(std::min(entry_count, largest_16_bit));
  std::string record(end_signature);
  record += u16(0) + u16(0) + count;  // The only disk has every entry.
  record += count + u32(std::min(size, see_zip64)) + u32(std::min(offset, see_zip64));
  return record + u16(0);  // No comment.
}

}  // namespace

void check_member_name(std::string_view name) {
  require_utf8(name, "the name");
  if (name.find('\0') != std::string_view::npos)
    throw FileError(fmt::format("the name '{}' has a null character", printable(name)));
  if (name.size() > largest_16_bit) {
    throw FileError(fmt::format("the name '{}' takes {} bytes, beyond the limit of {}",
                                printable(name), name.size(), largest_16_bit));
  }
}

void Writer::add(const std::string& name, Pieces contents) {
  Entry entry{.name = name,
              .flags = is_ascii(name) ? 0 : utf8_flag,
              .method = method_,
              .offset = file_.position()};
  for (const auto piece : contents) {
    entry.crc = extend_crc(entry.crc, piece);
    entry.size += piece.size();
  }
  if (method_ == Method::stored) {
    add_packed(std::move(entry), contents);
  } else {
    add_packed(std::move(entry), {deflate_pieces(contents)});
  }
}

void Writer::add_packed(Entry entry, Pieces packed) {
  for (const auto piece : packed) entry.packed_size += piece.size();
  file_.write(local_header(entry));
  for (const auto piece : packed) file_.write(piece);
  directory_ += directory_entry(entry);
  ++entry_count_;
}

void Writer::finish() && {
  const std::size_t offset = file_.position();
  const std::size_t size = directory_.size();
  file_.write(directory_);
  if (entry_count_ > largest_16_bit || std::max(offset, size) > largest_narrow)
    file_.write(end64_record(entry_count_, size, offset) + locator(offset + size));
  file_.write(end_record(entry_count_, size, offset));
}

}  // namespace sinter::io::zip
