#include "io/npy/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "io/bytes/fields.hpp"
#include "io/bytes/text.hpp"

namespace sinter::io {
namespace {

constexpr std::size_t longest_header = 1 << 20;

struct TypeCode {
  DType dtype;
  std::string_view code;
  std::string_view letters = {};  // Each is a code too, for a type of C.
};

// NumPy has no code for bfloat16, so ml_dtypes saves it as two opaque bytes.
constexpr TypeCode type_codes[] = {
    {bool_, "b1", "?"},     {int8, "i1", "b"},      {int16, "i2", "h"},       {int32, "i4", "i"},
    {int64, "i8", "lqnp"},  {uint8, "u1", "B"},     {uint16, "u2", "H"},      {uint32, "u4", "I"},
    {uint64, "u8", "LQNP"}, {float16, "f2", "e"},   {bfloat16, "V2"},         {float32, "f4", "f"},
    {float64, "f8", "d"},   {complex64, "c8", "F"}, {complex128, "c16", "D"},
};

// NumPy writes a code such as "f4", but also reads "f" and "float32", which other writers use.
bool spells(std::string_view text, const TypeCode& type) {
  if (text.size() == 1) return type.letters.find(text) != text.npos;
  return text == type.code || text == to_string(type.dtype);
}

// Parses the Python dictionary, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2,), }.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() && {
    expect("{");
    while (!accept("}")) {
      parse_entry();
      if (!next_is("}")) expect(",");
    }
    skip_spaces();
    if (!rest_.empty()) fail_expecting("nothing after the dictionary");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys_.contains(key)) throw FileError(fmt::format("its header lacks '{}'", key));
    }
    return header_;
  }

 private:
  void parse_entry() {
    const std::string_view key = parse_string();
    keys_.insert(key);
    expect(":");
    if (key == "descr") {
      parse_descr();
    } else if (key == "fortran_order") {
      header_.fortran_order = parse_bool();
    } else if (key == "shape") {
      header_.shape = parse_shape();
    } else {
      throw FileError(fmt::format("its header has the unknown key '{}'", printable(key)));
    }
  }

  void parse_descr() {
    if (next_is("["))
      throw Unsupported("structured dtypes are not supported; save each field alone");
    const std::string_view descr = parse_string();
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* found =
        std::ranges::find_if(type_codes, [&](const TypeCode& type) { return spells(code, type); });
    if (found == std::end(type_codes)) {
      throw Unsupported(fmt::format(
          "dtype '{}' is not supported; save booleans, or numbers of up to 64 bits a part",
          printable(descr)));
    }
    header_.dtype = found->dtype;
    header_.big_endian = descr.starts_with('>');
  }

  bool parse_bool() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    fail_expecting("True or False");
  }

  Shape parse_shape() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      if (shape.size() == max_ndim)
        throw Unsupported(fmt::format("its shape has more than the {} axes allowed", max_ndim));
      shape.push_back(parse_extent());
      if (!next_is(")")) expect(",");
    }
    return shape;
  }

  std::int64_t parse_extent() {
    std::int64_t extent = 0;
    const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (parsed.ec != std::errc() || extent < 0) fail_expecting("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(parsed.ptr - rest_.data()));
    accept("L");  // Python 2 marked its long integers.
    return extent;
  }

  std::string_view parse_string() {
    if (!next_is("'") && !next_is("\"")) fail_expecting("a string");
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) fail_expecting("a string that ends");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool next_is(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
  }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    throw FileError(fmt::format("its header is malformed: expected {} at \"{}\"", expected,
                                printable(rest_.substr(0, 24))));
  }

  std::string_view rest_;
  std::set<std::string_view> keys_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(Source& source) {
  if (source.read_text(npy_signature.size(), "the .npy signature") != npy_signature)
    throw Unsupported("it is not a .npy file; write one with numpy.save");
  const std::size_t major = source.read_unsigned(1, "the version");
  const std::size_t minor = source.read_unsigned(1, "the version");
  if (major < 1 || major > 3 || minor != 0)
    throw FileError(fmt::format("format version {}.{} is not 1.0, 2.0 or 3.0", major, minor));
  const std::size_t length = source.read_unsigned(major == 1 ? 2 : 4, "the header's length");
  if (length > longest_header)
    throw FileError(fmt::format("its header claims {} bytes, beyond the limit of 1 MiB", length));
  return DictionaryParser(source.read_text(length, "the header")).parse();
}

std::string npy_header_bytes(DType dtype, const Shape& shape) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  itemsize(dtype) == 1 ? '|' : '<',
                  std::ranges::find(type_codes, dtype, &TypeCode::dtype)->code, to_string(shape));

  // NumPy leaves room for the first extent to grow in place, and then aligns the elements.
  constexpr std::size_t room_for_extent = 21;
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = npy_signature.size() + 4;
  if (!shape.empty()) text.append(room_for_extent - fmt::formatted_size("{}", shape[0]), ' ');
  text.append(alignment - (preamble + text.size() + 1) % alignment, ' ');
  text += '\n';

  const std::string version{1, 0};
  return std::string(npy_signature) + version + little_endian(text.size(), 2) + text;
}

}  // namespace sinter::io
