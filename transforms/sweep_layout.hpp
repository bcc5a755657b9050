#pragma once

#include "passes/ir/program.hpp"

namespace sinter::transforms {

/// A step that picks one place along an array's last axis uses a fraction of what it fetches. If
/// the `steps` of a loop sweep much of that axis of one of the body's inputs, this rewrites the
/// body to take the input with that axis first, and returns true. If the input is of the state, its
/// next value is then given likewise.
bool move_swept_axis_first(passes::Program& body, passes::InputId input, std::int64_t steps);

}  // namespace sinter::transforms
