#pragma once

#include <sinter/array.hpp>

namespace sinter {

/// The matrix product, with NumPy's rules for vectors and for broadcasting batches of matrices.
Array matmul(const Array& a, const Array& b);

}  // namespace sinter
