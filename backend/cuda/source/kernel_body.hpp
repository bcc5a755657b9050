#pragma once

#include "backend/cuda/source/generated.hpp"

namespace sinter::cuda {

/// One step's statements and what they need, before they are made into a kernel.
struct KernelBody {
  std::string text;
  std::vector<std::string> declarations;  ///< A type and a name for each argument.
  std::vector<Argument> arguments;
  Grid grid;
  std::string prefetches = {};  ///< Statements that run before the previous kernel has ended.
};

/// What a body that shares its launch calls its block's number among its own.
inline constexpr std::string_view own_block = "own_block";

/// The name of a parameter.
inline std::string_view name_in(std::string_view declaration) {
  return declaration.substr(declaration.rfind(' ') + 1);
}

/// A kernel's declaration up to its parameters. `resident_blocks` is as in `GpuSchedule`.
std::string head_of(const Generated& kernel, int resident_blocks);

/// The first statements of every kernel, which let its start overlap the end of the one before.
std::string opening(std::string_view prefetches = {});

/// Completes `kernel` with a parameter for each of the body's arguments.
void write_kernel(Generated& kernel, std::string_view head, KernelBody body);

}  // namespace sinter::cuda
