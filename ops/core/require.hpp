#pragma once

#include <sinter/array.hpp>

namespace sinter::graph {

/// `value`, which rests on `condition`; that broadcasts to it. If any element of the condition is
/// false, reading whatever is computed from the result throws a `ValueError` with the `complaint`.
Array require(const Array& condition, const char* complaint, const Array& value);

}  // namespace sinter::graph
