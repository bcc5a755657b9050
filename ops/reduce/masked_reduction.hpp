// Reductions of selections under a mask, which are done on their full shapes.
#pragma once

#include <optional>

#include "ops/core/masked.hpp"

namespace sinter::ops {

/// `reduce` of a selection, unless that has to wait for it.
std::optional<Array> reduce_masked(Combiner combiner, const Masked& selection, const Axes& axes,
                                   bool keepdims, const std::optional<Scalar>& if_empty);

/// How many elements go into each result of a reduction, unless that depends on a mask.
std::optional<std::int64_t> known_count(const Array& a, const Axes& axes);

/// The same as a number or, under a mask, as an array of the real dtype that a mean is computed in.
Operand count_operand(const Array& a, const Axes& axes, bool keepdims);

/// `a` without the `axes` that a reduction has kept.
Array without_kept(const Array& a, const Axes& axes);

}  // namespace sinter::ops
