#pragma once

#include "passes/capture.hpp"

namespace sinter::passes {

/// Works out what outlives the evaluation. A surviving value that is being computed for the second
/// time becomes an output, so that state which a loop never evaluates cannot pile up. An input
/// that nothing surviving refers to is marked expendable. Returns the survivors that stay pending.
std::vector<ValueId> settle_ownership(Capture& captured);

}  // namespace sinter::passes
