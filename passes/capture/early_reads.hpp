#pragma once

#include "passes/capture/capture.hpp"

namespace sinter::passes {

/// Makes outputs of the small held arrays, such as a named row, that read an input which is then
/// written to. Left pending, they would keep its old value alive, and the write would have to copy
/// it all. Returns the views among them, for each of which the output is a copy.
std::vector<ValueId> store_early_reads(Capture& captured);

}  // namespace sinter::passes
