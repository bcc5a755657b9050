#pragma once

#include "backend/cuda/codegen.hpp"

namespace sinter::cuda {

/// One step's statements and what they need, before they are made into a kernel.
struct KernelBody {
  std::string text;
  std::vector<std::string> declarations;  ///< A type and a name for each argument.
  std::vector<Argument> arguments;
  Grid grid;
};

}  // namespace sinter::cuda
