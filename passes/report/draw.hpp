// Pictures, in Graphviz's DOT language. A large graph is condensed until it can be read.
#pragma once

#include <string>

#include "passes/ir/plan.hpp"

namespace sinter::passes {

/// A box for each value.
std::string to_dot(const Program& program);

/// A cluster for each kernel, or in a long plan a box for each launch. A value that several kernels
/// compute appears in each.
std::string to_dot(const Plan& plan);

}  // namespace sinter::passes
