// What comes before the elements in a `.npy` file.
#pragma once

#include <string>

#include <sinter/dtype.hpp>
#include <sinter/shape.hpp>

#include "io/source.hpp"

namespace sinter::io {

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
