// Functions of each element, under their names in the library, with its documented accuracy.
#pragma once

#include <string_view>

#include "tests/random/naive/tensor.hpp"

namespace sinter::naive {

/// The initials of the kinds of array that the function takes, as for `Format::is_among`.
std::string_view kinds_taken_by(std::string_view function);

/// The function of one or two elements that have `dtype`.
Element apply(std::string_view function, DType dtype, const Element& a, const Element& b = {});

/// The function of each element, or of each pair once they are promoted and broadcast.
Tensor map(std::string_view function, const Tensor& a);
Tensor map(std::string_view function, const Tensor& a, const Tensor& b);

/// The dtype in which two arrays or numbers meet.
DType common_dtype(const Tensor& a, const Tensor& b);

/// A C++ number whose default dtype is `dtype`.
Tensor number(DType dtype, Wide re, Wide im = 0);

/// The library's functions of these names. `bit_cast` keeps the width.
Tensor astype(const Tensor& a, DType dtype);
Tensor bit_cast(const Tensor& a, DType dtype);
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

}  // namespace sinter::naive
