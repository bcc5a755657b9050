// NumPy's `.npz` files: zip archives of `.npy` files.
#include <algorithm>

#include <fmt/format.h>

#include <sinter/io.hpp>

#include "graph/unreadable.hpp"
#include "io/bytes/elements.hpp"
#include "io/bytes/error_context.hpp"
#include "io/bytes/text.hpp"
#include "io/bytes/write_file.hpp"
#include "io/npy/npy_elements.hpp"
#include "io/zip/zip_reader.hpp"
#include "io/zip/zip_writer.hpp"

namespace sinter {
namespace {

namespace zip = io::zip;

constexpr std::string_view suffix = ".npy";
constexpr std::string_view loading = "load_npz: cannot read";

std::string member_name(const std::string& array_name) { return array_name + std::string(suffix); }

// macOS adds a member such as "__MACOSX/._x.npy" for the attributes of each file. An array may
// have such a name too.
bool is_array(io::InputFile& file, const zip::Member& member) {
  const std::string& name = member.entry.name;
  if (!name.ends_with(suffix)) return false;
  if (!name.substr(name.rfind('/') + 1).starts_with("._")) return true;
  const std::size_t length = std::min(member.entry.size, io::npy_signature.size());
  return zip::MemberReader(file, member).read_text(length, "the signature") == io::npy_signature;
}

Array read_array(zip::MemberReader& reader) {
  const io::NpyHeader header = io::read_npy_header(reader);
  // Checking the CRC would mean expanding all that follows the array, however much that is.
  if (const std::size_t size = io::data_size(header.dtype, header.shape);
      size < reader.remaining()) {
    throw FileError(fmt::format("it has {} bytes after its {}", reader.remaining() - size,
                                io::describe_data(header.dtype, header.shape)));
  }
  return io::read_npy_elements(reader, header);
}

// A few megabytes of deflated zeros can fill any machine's memory. No member is read beyond the
// size that it claims, so the claims are enough to go by.
void check_expansion(const std::vector<zip::Member>& members, LoadNpzOptions options) {
  constexpr std::size_t always_allowed = std::size_t{4} << 30;
  constexpr std::size_t plausible_expansion = 100;
  std::size_t size = 0, packed_size = 0;
  for (const zip::Member& member : members) {
    if (!member.entry.name.ends_with(suffix)) continue;
    if (__builtin_add_overflow(size, member.entry.size, &size)) size = SIZE_MAX;
    packed_size += member.entry.packed_size;
  }
  const std::size_t limit = options.max_bytes
                                ? static_cast<std::size_t>(*options.max_bytes)
                                : std::max(always_allowed, plausible_expansion * packed_size);
  if (size > limit) {
    throw FileError(fmt::format(
        "its {} bytes expand to {}, beyond the limit of {}; if you trust it, raise .max_bytes",
        packed_size, size, limit));
  }
}

io::NamedArrays read_archive(const std::filesystem::path& path, LoadNpzOptions options) {
  io::InputFile file(path);
  const std::vector<zip::Member> members = zip::read_directory(file);
  check_expansion(members, options);
  io::NamedArrays arrays;
  for (const zip::Member& member : members) {
    const std::string& name = member.entry.name;
    const std::string context = fmt::format("member '{}'", io::printable(name));
    io::in_context(context, [&] {
      if (!is_array(file, member)) return;
      const auto [place, is_new] = arrays.try_emplace(name.substr(0, name.size() - suffix.size()));
      if (!is_new) throw FileError("its name appears twice");
      zip::MemberReader reader(file, member);
      try {
        place->second = read_array(reader);
      } catch (const io::Unsupported& cause) {
        reader.skip_to_end();  // The CRC tells a foreign header from a damaged one.
        place->second = graph::make_unreadable(
            fmt::format("{}: {}: {}", io::file_context(loading, path), context, cause.what()));
      }
    });
  }
  if (arrays.empty() && !members.empty())
    throw FileError("it is a zip archive, but none of its members is a .npy file");
  return arrays;
}

void write_archive(io::OutputFile& file, const io::NamedArrays& arrays, zip::Method method) {
  zip::Writer archive(file, method);
  for (const auto& [name, array] : arrays) {
    const std::string header = io::npy_header_bytes(array.dtype(), array.shape());
    archive.add(member_name(name), {std::as_bytes(std::span(header)), array.to_bytes()});
  }
  std::move(archive).finish();
}

}  // namespace

std::map<std::string, Array> load_npz(const std::filesystem::path& path) {
  return load_npz(path, {});
}

std::map<std::string, Array> load_npz(const std::filesystem::path& path, LoadNpzOptions options) {
  if (options.max_bytes.value_or(0) < 0)
    throw ValueError("load_npz: .max_bytes must not be negative");
  return io::on_file(loading, path, [&] { return read_archive(path, options); });
}

void save_npz(const std::filesystem::path& path, const std::map<std::string, Array>& arrays,
              NpzOptions options) {
  const zip::Method method = options.compress ? zip::Method::deflated : zip::Method::stored;
  io::on_file("save_npz: cannot write", path, [&] {
    for (const auto& [name, array] : arrays) zip::check_member_name(member_name(name));
    io::eval_together(arrays);
    io::write_file(path, [&](io::OutputFile& file) { write_archive(file, arrays, method); });
  });
}

}  // namespace sinter
