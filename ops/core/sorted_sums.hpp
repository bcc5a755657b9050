#pragma once

#include "ops/core/selection.hpp"

namespace sinter::ops {

/// The most elements of `dtype` for which a GPU keeps wide totals in shared memory.
std::int64_t most_private_totals(DType dtype);

/// `base` with `values` added or subtracted, if those are long rows and a GPU has too many targets
/// to keep totals of. It then sorts the rows by target, and adds up each run.
std::optional<Array> add_in_runs(const Array& base, const Selection& selection, const Array& values,
                                 Op op);

}  // namespace sinter::ops
