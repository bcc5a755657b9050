// A write through indices is many primitives, which tapes see as one operation.
#pragma once

#include "ops/core/selection.hpp"

namespace sinter::ops {

/// Whether a tape watches any array of a write.
bool is_write_watched(const Array& base, const Selection& selection, const Array& values);

/// `write`, for one that it does.
Array watched_write(const Array& base, const Selection& selection, const Array& values, Op op);

/// The same `view` of each slab along a new first axis, if the array `is_mapped`; or else of the
/// array itself, again and again.
View with_batch(View view, bool is_mapped, std::int64_t batch);

/// Likewise for a selection, whose indices may be mapped too. `is_mapped` has a flag for each.
Selection with_batch(Selection selection, bool is_array_mapped, const std::vector<bool>& is_mapped,
                     std::int64_t batch);

}  // namespace sinter::ops
