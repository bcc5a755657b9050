#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Turns each view of an input that is written to into an input itself, with the view's strides, so
/// that the write can be in place. Likewise a reshape that is sliced, so that the start of the
/// slice is a plain offset. Long chains of views are merged first.
Program adopt_views(Program program);

}  // namespace sinter::passes
