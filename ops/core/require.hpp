#pragma once

#include <sinter/array.hpp>

#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// `value`, which rests on `condition`; that broadcasts to it. If any element of the condition is
/// false, reading whatever is computed from the result throws a `ValueError` with the `complaint`.
Array require(const Array& condition, const char* complaint, const Array& value);

}  // namespace sinter::ops
