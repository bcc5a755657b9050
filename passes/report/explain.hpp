#pragma once

#include <string>

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// What runs a step, such as "kernel max_exp_sum" or "cuBLAS gemm".
std::string title(const Step& step);

/// A launch's title, bytes, schedule and operations, and why it stores what it does, line by line.
std::vector<std::string> explain(const Plan& plan, Launch launch);

/// A report of each step, and of why each intermediate value goes through memory.
std::string explain(const Plan& plan);

}  // namespace sinter::passes
