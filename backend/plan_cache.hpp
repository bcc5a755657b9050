#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace sinter::backend {

/// A plan whose steps are ready to start.
struct PreparedPlan {
  passes::Plan plan;
  std::vector<Launch> launches = {};
};

/// Plans `program` and prepares its steps, unless the very same program, numbers and offsets
/// included, was prepared lately. Needs the evaluation lock.
std::shared_ptr<const PreparedPlan> prepare_plan(passes::Program program, const Options& options,
                                                 Backend& device);

}  // namespace sinter::backend
