// Pictures, in Graphviz's DOT language.
#pragma once

#include <string>

#include "passes/plan.hpp"

namespace sinter::passes {

/// A node for each value.
std::string to_dot(const Program& program);

/// A cluster for each step. A value that several kernels compute appears in each.
std::string to_dot(const Plan& plan, const Hardware& hardware);

}  // namespace sinter::passes
