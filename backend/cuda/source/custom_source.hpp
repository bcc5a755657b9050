// Users' ops as CUDA C++.
#pragma once

#include <string>

#include "graph/custom.hpp"
#include "passes/ir/kernel.hpp"

namespace sinter::cuda {

/// The definitions of the users' ops in a kernel. They stand outside Sinter's namespace, so that an
/// expression sees CUDA's functions.
std::string custom_definitions(const passes::Kernel& kernel);

/// The name by which `kernel` calls one of them.
std::string custom_name(const passes::Kernel& kernel, const graph::CustomFunction& function);

/// The definition of one under `name`.
std::string custom_definition(const graph::CustomFunction& function, std::string_view name);

}  // namespace sinter::cuda
