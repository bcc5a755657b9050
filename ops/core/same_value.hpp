#pragma once

#include <sinter/array.hpp>

namespace sinter::ops {

/// Whether the arrays are one, or a short expression written twice. It runs nothing, and so may
/// miss that two arrays are equal.
bool is_same_value(const Array& a, const Array& b);

}  // namespace sinter::ops
