#include "io/zip/zip_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <sinter/error.hpp>

namespace sinter::io::zip {
namespace {

constexpr std::size_t chunk_size = 1 << 18;

// Whether so much memory is modest, or in proportion to the bytes that the file really has.
bool can_take_on_trust(std::size_t count, const Entry& entry) {
  constexpr std::size_t modest_size = 16 << 20;
  constexpr std::size_t usual_expansion = 8;
  return count <= modest_size || count / usual_expansion <= entry.packed_size;
}

void check_readable(const Entry& entry) {
  if (entry.flags & encrypted_flag) throw FileError("it is encrypted");
  if (entry.method != Method::stored && entry.method != Method::deflated) {
    throw FileError(fmt::format("compression method {} is not supported; store or deflate it",
                                static_cast<int>(entry.method)));
  }
  const bool possible = entry.method == Method::stored
                            ? entry.size == entry.packed_size
                            : entry.size / greatest_expansion <= entry.packed_size;
  if (!possible) {
    throw FileError(fmt::format("it claims {} bytes, which its {} in the archive cannot give",
                                entry.size, entry.packed_size));
  }
}

}  // namespace

MemberReader::MemberReader(InputFile& file, const Member& member) : file_(file), member_(member) {
  check_readable(member.entry);
  if (member.entry.method == Method::deflated)
    inflater_.emplace([this] { return read_packed(chunk_size); });
}

std::vector<std::byte> MemberReader::read(std::size_t count, std::string_view what) {
  if (count > remaining()) fail_truncated(what, count, remaining());
  // A trial run needs no memory, and shows whether the bytes are really there.
  if (!can_take_on_trust(count, member_.entry)) MemberReader(file_, member_).skip_to_end();
  return unpack(count);
}

std::vector<std::byte> MemberReader::unpack(std::size_t count) {
  std::vector<std::byte> bytes = inflater_ ? std::vector<std::byte>(count) : read_packed(count);
  const std::size_t found = inflater_ ? inflater_->fill(bytes) : bytes.size();
  if (found < count) fail_truncated("the member", member_.entry.size, unpacked_ + found);
  unpacked_ += count;
  crc_ = extend_crc(crc_, bytes);
  if (remaining() == 0) check_end();
  return bytes;
}

std::vector<std::byte> MemberReader::read_packed(std::size_t most) {
  const std::size_t count = std::min(most, member_.entry.packed_size - packed_);
  file_.seek(member_.data_offset + packed_);
  packed_ += count;
  return file_.read(count, "the member");
}

void MemberReader::skip_to_end() {
  while (remaining() > 0) unpack(std::min(remaining(), chunk_size));
}

void MemberReader::check_end() {
  std::byte surplus[1];
  if (inflater_ && inflater_->fill(surplus) > 0)
    throw FileError(fmt::format("it expands beyond the {} bytes that it claims", unpacked_));
  if (crc_ != member_.entry.crc) {
    throw FileError(fmt::format("it is damaged: its CRC is {:08x}, but should be {:08x}", crc_,
                                member_.entry.crc));
  }
}

}  // namespace sinter::io::zip
