#include "io/zip/zip_directory.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/fields.hpp"
#include "io/bytes/text.hpp"

namespace sinter::io::zip {
namespace {

// What an end record says of the directory.
struct Directory {
  std::size_t disk = 0;
  std::size_t entry_count = 0;
  std::size_t size = 0;
  std::size_t offset = 0;
  std::size_t end = 0;  // Where the end record itself is.
};

[[noreturn]] void fail_damaged(std::string_view cause) {
  throw FileError(fmt::format("the archive is damaged: {}", cause));
}

std::string read_at(InputFile& file, std::size_t offset, std::size_t count) {
  file.seek(offset);
  return file.read_text(count, "a zip record");
}

// Only a comment follows the end record. It may hold the signature too, but hardly with the length
// of a comment that fits.
std::size_t find_end_record(InputFile& file) {
  const std::optional<std::size_t> file_size = file.remaining();
  if (!file_size) throw FileError("an archive is read from its end, so it must be a regular file");
  const std::size_t start = *file_size - std::min(*file_size, end_size + largest_16_bit);
  const std::string bytes = read_at(file, start, *file_size - start);
  const std::string_view tail = bytes;
  for (std::size_t end = tail.size(); end >= end_size; --end) {
    const std::string_view record = tail.substr(end - end_size, end_size);
    if (!record.starts_with(end_signature)) continue;
    const std::size_t comment_length = from_little_endian(record.substr(end_size - 2));
    if (comment_length <= tail.size() - end) return start + end - end_size;
  }
  if (read_at(file, 0, std::min(*file_size, local_signature.size())) == local_signature)
    throw FileError("it is truncated: the directory that ends an archive is not there");
  throw FileError("it is not a zip archive; write one with numpy.savez");
}

Directory read_end_record(InputFile& file, std::size_t position) {
  const std::string record = read_at(file, position, end_size);
  Fields fields(record, "the end record");
  Directory directory{.end = position};
  fields.take(end_signature.size());
  directory.disk = fields.take_unsigned(2);
  fields.take(2 + 2);  // The directory's disk, and the entries on this one.
  directory.entry_count = fields.take_unsigned(2);
  directory.size = fields.take_unsigned(4);
  directory.offset = fields.take_unsigned(4);
  return directory;
}

std::optional<std::size_t> find_end64_record(InputFile& file, std::size_t end_record) {
  if (end_record < locator_size) return std::nullopt;
  const std::string locator = read_at(file, end_record - locator_size, locator_size);
  Fields fields(locator, "the zip64 locator");
  if (fields.take(locator_signature.size()) != locator_signature) return std::nullopt;
  fields.take(4);  // The record's disk.
  const std::size_t position = fields.take_unsigned(8);
  // Otherwise the signature is by chance, in the last name of the directory.
  return position < end_record ? std::optional(position) : std::nullopt;
}

Directory read_end64_record(InputFile& file, std::size_t position) {
  const std::string record = read_at(file, position, end64_size);
  Fields fields(record, "the zip64 end record");
  if (fields.take(end64_signature.size()) != end64_signature)
    fail_damaged("its zip64 end record is missing");
  Directory directory{.end = position};
  fields.take(8 + 2 + 2);  // The record's size, and two versions.
  directory.disk = fields.take_unsigned(4);
  fields.take(4 + 8);  // The directory's disk, and the entries on this one.
  directory.entry_count = fields.take_unsigned(8);
  directory.size = fields.take_unsigned(8);
  directory.offset = fields.take_unsigned(8);
  return directory;
}

Directory find_directory(InputFile& file) {
  const std::size_t end = find_end_record(file);
  const std::optional<std::size_t> end64 = find_end64_record(file, end);
  const Directory directory = end64 ? read_end64_record(file, *end64) : read_end_record(file, end);
  if (directory.disk != 0) throw FileError("an archive that is split into parts is not supported");
  if (directory.size > directory.end || directory.offset != directory.end - directory.size)
    fail_damaged("its directory is not where it claims");
  return directory;
}

// The zip64 field has just the numbers that did not fit, in a fixed order.
void widen_numbers(Entry& entry, std::string_view extra_fields) {
  constexpr std::size_t tag_and_length = 4;
  Fields fields(extra_fields, "an extra field");
  while (fields.remaining() >= tag_and_length) {
    const std::size_t tag = fields.take_unsigned(2);
    Fields numbers(fields.take(fields.take_unsigned(2)), "a zip64 field");
    if (tag != zip64_tag) continue;
    for (std::size_t* number : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (*number == see_zip64) *number = numbers.take_unsigned(8);
    }
    return;
  }
}

Entry take_entry(Fields& fields) {
  if (fields.take(entry_signature.size()) != entry_signature)
    fail_damaged("its directory holds something other than entries");
  Entry entry;
  fields.take(2 + 2);  // Two versions.
  entry.flags = fields.take_unsigned(2);
  entry.method = static_cast<Method>(fields.take_unsigned(2));
  fields.take(2 + 2);  // The time and the date.
  entry.crc = static_cast<std::uint32_t>(fields.take_unsigned(4));
  entry.packed_size = fields.take_unsigned(4);
  entry.size = fields.take_unsigned(4);
  const std::size_t name_length = fields.take_unsigned(2);
  const std::size_t extra_length = fields.take_unsigned(2);
  const std::size_t comment_length = fields.take_unsigned(2);
  fields.take(2 + 2 + 4);  // The disk, and two sets of attributes.
  entry.offset = fields.take_unsigned(4);
  entry.name = fields.take(name_length);
  widen_numbers(entry, fields.take(extra_length));
  fields.take(comment_length);
  return entry;
}

std::vector<Entry> read_entries(InputFile& file, const Directory& directory) {
  const std::string records = read_at(file, directory.offset, directory.size);
  Fields fields(records, "a field of the directory");
  std::vector<Entry> entries;
  while (fields.remaining() > 0) entries.push_back(take_entry(fields));
  // Writers that predate zip64 let the count wrap round.
  if (directory.entry_count != entries.size() &&
      directory.entry_count != (entries.size() & largest_16_bit)) {
    fail_damaged(fmt::format("its directory claims {} members, but lists {}", directory.entry_count,
                             entries.size()));
  }
  return entries;
}

// Members must stay apart: if they shared their data, a small file could expand without bound.
// The local header's sizes and CRC are ignored, since a writer that streams leaves them blank and
// adds a descriptor after the data. The directory has them either way.
std::size_t find_data(InputFile& file, const Entry& entry, std::size_t next_offset) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) fail_damaged(fmt::format("member '{}' {}", printable(entry.name), otherwise));
  };
  const std::string header = read_at(file, entry.offset, local_size);
  Fields fields(header, "a local header");
  require(fields.take(local_signature.size()) == local_signature, "is not where it claims");
  fields.take(fields.remaining() - 2 - 2);
  const std::size_t name_length = fields.take_unsigned(2);
  const std::size_t extra_length = fields.take_unsigned(2);

  const std::size_t data_offset = entry.offset + local_size + name_length + extra_length;
  require(data_offset <= next_offset && entry.packed_size <= next_offset - data_offset,
          "overlaps what follows it");
  require(file.read_text(name_length, "a name") == entry.name, "has another name in its header");
  return data_offset;
}

}  // namespace

std::vector<Member> read_directory(InputFile& file) {
  const Directory directory = find_directory(file);
  std::vector<Entry> entries = read_entries(file, directory);
  std::ranges::sort(entries, {}, &Entry::offset);
  if (!entries.empty() && entries.back().offset >= directory.offset)
    fail_damaged(fmt::format("member '{}' is out of range", printable(entries.back().name)));

  std::vector<Member> members;
  members.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::size_t next_offset =
        i + 1 < entries.size() ? entries[i + 1].offset : directory.offset;
    const std::size_t data_offset = find_data(file, entries[i], next_offset);
    members.push_back({std::move(entries[i]), data_offset});
  }
  return members;
}

}  // namespace sinter::io::zip
