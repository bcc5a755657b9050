#pragma once

#include "graph/ops/selection.hpp"

namespace sinter::graph {

/// `base` with the selected elements replaced by `values`, or combined with them by `op`. The
/// values broadcast to the selection, and have the dtype of `base` or, for an `op`, a wider one.
Array write(const Array& base, const Selection& selection, const Array& values, Op op = Op::copy);

}  // namespace sinter::graph
