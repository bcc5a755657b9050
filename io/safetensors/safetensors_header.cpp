#include "io/safetensors/safetensors_header.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <sinter/error.hpp>

#include "io/bytes/error_context.hpp"
#include "io/bytes/fields.hpp"
#include "io/bytes/text.hpp"

namespace sinter::io {
namespace {

using Json = nlohmann::json;

constexpr std::size_t length_width = 8;
constexpr std::size_t longest_header = 100'000'000;  // The `safetensors` package reads no more.
constexpr std::string_view metadata_key = "__metadata__";

struct TypeCode {
  DType dtype;
  std::string_view code;
};

// In the order of their data in a file. The widest come first, so every tensor is aligned.
constexpr TypeCode type_codes[] = {
    {uint64, "U64"}, {int64, "I64"}, {float64, "F64"},   {complex64, "C64"}, {float32, "F32"},
    {uint32, "U32"}, {int32, "I32"}, {bfloat16, "BF16"}, {float16, "F16"},   {uint16, "U16"},
    {int16, "I16"},  {int8, "I8"},   {uint8, "U8"},      {bool_, "BOOL"},
};

const TypeCode* find_type(DType dtype) {
  return std::ranges::find(type_codes, dtype, &TypeCode::dtype);
}

// Takes the parser's events and builds no tree, so that what a header costs in memory depends on
// its tensors, and not on whatever else it nests or repeats. An example is
// {"__metadata__": {"format": "pt"}, "w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}.
class HeaderParser final : public Json::json_sax_t {
 public:
  SafetensorsHeader parse(std::string_view text) && {
    Json::sax_parse(text, this);
    return std::move(header_);
  }

  bool null() override { return accept({Slot::metadata}); }
  bool boolean(bool /*value*/) override { return accept({}); }
  bool number_integer(std::int64_t /*negative*/) override { return accept({}); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return accept({}); }
  bool binary(Json::binary_t& /*value*/) override { return accept({}); }

  bool number_unsigned(std::uint64_t value) override {
    if (slot() == Slot::extent) add_extent(value);
    if (slot() == Slot::offset) add_offset(value);
    return accept({Slot::extent, Slot::offset});
  }

  bool string(std::string& value) override {
    if (slot() == Slot::dtype) set_dtype(value);
    if (slot() == Slot::note) header_.metadata[note_key_] = value;
    return accept({Slot::dtype, Slot::note});
  }

  bool start_array(std::size_t /*size*/) override { return enter({Slot::shape, Slot::offsets}); }
  bool end_array() override { return leave(); }

  bool start_object(std::size_t /*size*/) override {
    return enter({Slot::header, Slot::metadata, Slot::tensor});
  }

  bool end_object() override {
    leave();
    if (slot() == Slot::tensor) finish_tensor();
    return true;
  }

  bool key(std::string& text) override {
    if (depth_ == 1) start_entry(text);
    if (depth_ == 2 && slot() == Slot::note) note_key_ = text;
    if (depth_ == 2 && slot() != Slot::note) start_field(text);
    return true;
  }

  // The parser's own message quotes a token, which may be as long as the header.
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw FileError(fmt::format("its header is not JSON in UTF-8, from byte {} of it", position));
  }

 private:
  // What a value is for. Fields that the format may gain are `unknown`, and can hold anything.
  enum class Slot {
    header,
    metadata,
    note,
    tensor,
    dtype,
    shape,
    extent,
    offsets,
    offset,
    unknown
  };

  struct Field {
    std::string_view key;
    Slot slot;
  };
  static constexpr Field required_fields[] = {
      {"dtype", Slot::dtype}, {"shape", Slot::shape}, {"data_offsets", Slot::offsets}};

  Slot slot() const {
    if (depth_ == 0) return Slot::header;
    if (tensor_.name == metadata_key) return depth_ == 1 ? Slot::metadata : Slot::note;
    if (depth_ == 1) return Slot::tensor;
    if (depth_ == 2 || field_ == Slot::unknown) return field_;
    return field_ == Slot::shape ? Slot::extent : Slot::offset;
  }

  // Takes a value of a kind that belongs in these slots.
  bool accept(std::initializer_list<Slot> suitable) const {
    if (slot() != Slot::unknown && std::ranges::count(suitable, slot()) == 0) reject_value();
    return true;
  }

  bool enter(std::initializer_list<Slot> suitable) {
    accept(suitable);
    ++depth_;
    return true;
  }

  bool leave() {
    --depth_;
    return true;
  }

  void start_entry(const std::string& name) {
    tensor_ = {};
    tensor_.name = name;
    fields_.clear();
    offset_count_ = 0;
    if (!names_.insert(name).second) fail("its name appears twice");
  }

  void start_field(std::string_view key) {
    const auto* found = std::ranges::find(required_fields, key, &Field::key);
    field_ = found == std::end(required_fields) ? Slot::unknown : found->slot;
    if (field_ != Slot::unknown && !fields_.insert(field_).second)
      fail(fmt::format("it has '{}' twice", key));
  }

  void set_dtype(std::string_view code) {
    const auto* found = std::ranges::find(type_codes, code, &TypeCode::code);
    if (found != std::end(type_codes)) {
      tensor_.dtype = found->dtype;
    } else {
      tensor_.obstacle = fmt::format("dtype '{}' is not supported", printable(code));
    }
  }

  void add_extent(std::uint64_t extent) {
    if (extent > std::numeric_limits<std::int64_t>::max()) reject_value();
    if (tensor_.shape.size() < max_ndim) {
      tensor_.shape.push_back(static_cast<std::int64_t>(extent));
    } else {
      tensor_.obstacle = fmt::format("its shape has more than the {} axes allowed", max_ndim);
    }
  }

  void add_offset(std::uint64_t offset) {
    (offset_count_++ == 0 ? tensor_.begin : tensor_.end) = offset;
  }

  void finish_tensor() {
    for (const Field& field : required_fields) {
      if (!fields_.contains(field.slot)) fail(fmt::format("it lacks '{}'", field.key));
    }
    if (offset_count_ != 2 || tensor_.begin > tensor_.end) fail(offsets_rule);
    header_.tensors.push_back(tensor_);
  }

  [[noreturn]] void reject_value() const {
    switch (slot()) {
      case Slot::header: throw FileError("its header is not a JSON object");
      case Slot::metadata:
      case Slot::note: throw FileError(fmt::format("its {} is not a map of strings", metadata_key));
      case Slot::dtype: fail("its dtype is not a string");
      case Slot::shape:
      case Slot::extent: fail("its shape is not a list of extents from 0 to 2^63 - 1");
      case Slot::offsets:
      case Slot::offset: fail(offsets_rule);
      default: fail("it is not a JSON object");
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw FileError(fmt::format("{}: {}", describe_tensor(tensor_.name), cause));
  }

  static constexpr std::string_view offsets_rule = "its data_offsets are not a start and an end";

  SafetensorsHeader header_;
  std::set<std::string> names_;
  std::size_t depth_ = 0;

  // The entry that is being read.
  TensorEntry tensor_;
  std::set<Slot> fields_;
  Slot field_ = Slot::unknown;
  std::size_t offset_count_ = 0;
  std::string note_key_;
};

void check_size(const TensorEntry& tensor) {
  const std::size_t size = data_size(tensor.dtype, tensor.shape);
  if (tensor.end - tensor.begin != size) {
    throw FileError(fmt::format("{} takes {} bytes, but its offsets span {}",
                                describe_data(tensor.dtype, tensor.shape), size,
                                tensor.end - tensor.begin));
  }
}

void check_placement(const TensorEntry& tensor, std::size_t previous_end) {
  if (tensor.obstacle.empty()) check_size(tensor);
  if (tensor.begin < previous_end) throw FileError("its data overlaps another tensor's");
  if (tensor.begin > previous_end) {
    throw FileError(
        fmt::format("its data comes after a gap of {} bytes", tensor.begin - previous_end));
  }
}

void check_savable(const std::string& name, DType dtype) {
  require_utf8(name, "the name");
  if (name == metadata_key) throw FileError(fmt::format("the name '{}' is reserved", name));
  if (find_type(dtype) == std::end(type_codes)) {
    throw FileError(fmt::format("{}: the format has no {}; convert it, or use save_npz",
                                describe_tensor(name), to_string(dtype)));
  }
}

void check_length(std::size_t length) {
  if (length > longest_header)
    throw FileError(fmt::format("a header of {} bytes is beyond the limit of 100 MB", length));
}

}  // namespace

std::string describe_tensor(std::string_view name) {
  return fmt::format("tensor '{}'", printable(name));
}

SafetensorsHeader read_safetensors_header(Source& source) {
  const std::size_t length = source.read_unsigned(length_width, "the header's length");
  in_context("it is damaged, or not a safetensors file", [&] { check_length(length); });
  SafetensorsHeader header = HeaderParser().parse(source.read_text(length, "the header"));

  // An empty tensor goes before the one that starts where it lies.
  std::ranges::stable_sort(header.tensors, {},
                           [](const TensorEntry& t) { return std::pair(t.begin, t.end); });
  for (std::size_t end = 0; const TensorEntry& tensor : header.tensors) {
    in_context(describe_tensor(tensor.name), [&] { check_placement(tensor, end); });
    end = tensor.end;
  }
  return header;
}

TensorLayout lay_out_tensors(const NamedArrays& arrays) {
  TensorLayout layout;
  for (const auto& [name, array] : arrays) {
    check_savable(name, array.dtype());
    layout.push_back({.name = name, .dtype = array.dtype(), .shape = array.shape()});
  }
  std::ranges::stable_sort(layout, {}, [](const TensorEntry& t) { return find_type(t.dtype); });
  for (std::size_t end = 0; TensorEntry & tensor : layout) {
    tensor.begin = end;
    tensor.end = end += data_size(tensor.dtype, tensor.shape);
  }
  return layout;
}

std::string safetensors_header_bytes(const SafetensorsHeader& header) {
  for (const auto& [key, value] : header.metadata) {
    require_utf8(key, "the metadata's key");
    require_utf8(value, "the metadata's value");
  }
  std::vector<std::string> entries;
  entries.reserve(header.tensors.size() + 1);
  if (!header.metadata.empty())
    entries.push_back(fmt::format(R"("{}":{})", metadata_key, Json(header.metadata).dump()));
  for (const TensorEntry& tensor : header.tensors) {
    entries.push_back(fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                                  Json(tensor.name).dump(), find_type(tensor.dtype)->code,
                                  fmt::join(tensor.shape, ","), tensor.begin, tensor.end));
  }
  std::string text = fmt::format("{{{}}}", fmt::join(entries, ","));

  constexpr std::size_t alignment = 8;
  text.append((alignment - text.size() % alignment) % alignment, ' ');
  check_length(text.size());
  return little_endian(text.size(), length_width) + text;
}

}  // namespace sinter::io
