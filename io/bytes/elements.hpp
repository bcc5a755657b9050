// What the file formats share about arrays and their elements.
#pragma once

#include <bit>
#include <map>
#include <string>
#include <vector>

#include <sinter/array.hpp>

#include "io/bytes/source.hpp"

namespace sinter::io {

static_assert(std::endian::native == std::endian::little, "elements are saved as they lie");

using NamedArrays = std::map<std::string, Array>;

/// How many bytes the elements take. The shape may be any that a header claims.
std::size_t data_size(DType dtype, const Shape& shape);

/// Such as "int8 data of shape (2, 3)".
std::string describe_data(DType dtype, const Shape& shape);

/// The bytes of the elements that come next in `source`.
std::vector<std::byte> read_data(Source& source, DType dtype, const Shape& shape);

/// Evaluates the arrays at once, so that they share work.
void eval_together(const NamedArrays& arrays);

}  // namespace sinter::io
