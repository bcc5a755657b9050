// What comes before the elements in a `.npy` file.
#pragma once

#include <string>
#include <string_view>

#include <sinter/dtype.hpp>
#include <sinter/error.hpp>
#include <sinter/shape.hpp>

#include "io/bytes/source.hpp"

namespace sinter::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// A file that may well be sound, but holds what no `Array` can.
class Unsupported : public FileError {
 public:
  using FileError::FileError;
};

struct NpyHeader {
  DType dtype = float64;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Reads a header of version 1, 2 or 3, leaving `source` at the first element.
NpyHeader read_npy_header(Source& source);

/// The bytes that NumPy writes before little-endian, row-major elements.
std::string npy_header_bytes(DType dtype, const Shape& shape);

}  // namespace sinter::io
