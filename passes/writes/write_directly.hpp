#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Where a result would be copied into the caller's memory, and that is laid out as its own would
/// be, has it stored there in the first place.
Program write_directly(Program program);

}  // namespace sinter::passes
