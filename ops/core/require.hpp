#pragma once

#include <sinter/array.hpp>

#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// `value`, which rests on `condition`; that broadcasts to it. If any element of the condition is
/// false, reading whatever is computed from the result throws a `ValueError` with the `complaint`.
Array require(const Array& condition, const char* complaint, const Array& value);

/// Likewise, but the fault is an `IndexError`.
Array require_of_indices(const Array& condition, const char* complaint, const Array& value);

/// `value`, which rests on `checked`, a 0-d `CheckIndex`. It takes no pass over `value`, and so
/// suits the result of a call.
Array resting_on(const Array& checked, const Array& value);

/// Likewise for a 0-d condition, whose fault is a `LinAlgError`.
Array require_of_matrices(const Array& condition, const char* complaint, const Array& value);

}  // namespace sinter::ops
