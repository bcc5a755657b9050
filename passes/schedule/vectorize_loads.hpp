#pragma once

#include <map>
#include <span>

#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// A load's place in an aligned run of neighbours, which one vector load can deliver.
struct VectorLoad {
  Ref first;  ///< The load of the run's first element.
  int width;
  int place;
};

/// The runs among the loads of `code`, such as unrolling makes; or among its stores.
std::map<Ref, VectorLoad> vectorize_loads(const Kernel& kernel, std::span<const Ref> code,
                                          Instruction::Kind kind = Instruction::Kind::load);

}  // namespace sinter::passes
