#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Shortens each long chain of reshapes and views that comes to one slice of the elements in
/// row-major order. A kernel takes only a few reshapes, so the chain would be copied all along.
Program merge_reshapes(Program program);

}  // namespace sinter::passes
