// What `SINTER_DUMP` asks for.
#pragma once

#include "passes/plan/make_plan.hpp"

namespace sinter::backend {

bool is_dumping();

/// `make_plan`, which also writes the pictures, the sources and the report, with these `remarks`
/// added, if they are asked for. A failure to write is only a warning.
passes::Plan make_plan_and_dump(passes::Program program, const Options& options,
                                const passes::Hardware& hardware, std::set<std::string> remarks);

}  // namespace sinter::backend
