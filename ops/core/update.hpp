#pragma once

#include "ops/core/selection.hpp"

namespace sinter::ops {

/// `base` with the selected elements replaced by `values`, or combined with them by `op`. The
/// values broadcast to the selection, and have the dtype of `base` or, for an `op`, a wider one.
/// Floats that meet at one element combine in more precision, and are rounded once.
Array write(const Array& base, const Selection& selection, const Array& values, Op op = Op::copy);

/// `write` with `Op::add` through indices, for a `base` that is already wide enough to round each.
Array add_each(const Array& base, const Selection& selection, const Array& values);

/// For each write through indices, whether no later one goes to the same element.
Array is_last_write(const Array& base, const Selection& selection);

}  // namespace sinter::ops
