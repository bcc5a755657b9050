#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// Puts each write as late as it can go, so that whatever can read the old value first does.
Program delay_writes(Program program);

}  // namespace sinter::passes
