// What comes before the elements in a safetensors file: a length, and that much JSON.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <sinter/dtype.hpp>
#include <sinter/shape.hpp>

#include "io/bytes/elements.hpp"
#include "io/bytes/source.hpp"

namespace sinter::io {

struct TensorEntry {
  std::string name;
  DType dtype = float64;
  Shape shape;
  std::size_t begin = 0;  ///< Offsets count from the end of the header.
  std::size_t end = 0;
  std::string obstacle = {};  ///< Why no array can hold it, if none can.
};

/// Tensors in the order of their data, which follow one another from offset 0 without a gap.
using TensorLayout = std::vector<TensorEntry>;

using Metadata = std::map<std::string, std::string>;

struct SafetensorsHeader {
  TensorLayout tensors;
  Metadata metadata;
};

/// What errors call the tensor of this name.
std::string describe_tensor(std::string_view name);

/// Reads and checks a header, leaving `source` at the first tensor's data.
SafetensorsHeader read_safetensors_header(Source& source);

/// Where the `safetensors` package would put the arrays. Throws if the format cannot hold one.
TensorLayout lay_out_tensors(const NamedArrays& arrays);

/// The bytes that the `safetensors` package writes before the data.
std::string safetensors_header_bytes(const SafetensorsHeader& header);

}  // namespace sinter::io
