// Arrays as plain numbers, converted to and from bytes without Sinter's casts.
#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include <sinter/array.hpp>

namespace sinter::reference {

/// Holds an element of any dtype exactly.
using Number = std::complex<long double>;

struct HostArray {
  DType dtype = float64;
  Shape shape;
  std::vector<Number> elements;
};

DType parse_dtype(const std::string& word);

/// Reads `()`, `(3)` or `(2,3)`.
Shape parse_shape(const std::string& word);

/// Reads each word as `real` or `real:imag`, rounded to the dtype.
HostArray parse_array(DType dtype, const Shape& shape, std::span<const std::string> words);

/// The gap between values of `dtype` at `magnitude`: one ULP.
long double spacing(DType dtype, long double magnitude);

/// Copies to the default device.
Array upload(const HostArray& host);

HostArray download(const Array& array);

}  // namespace sinter::reference
