#pragma once

#include <sinter/nn.hpp>

#include "graph/recipe.hpp"

namespace sinter::graph {

/// What the library call `norm` computes, written in ordinary operations.
nn::BatchNormResult decompose(const BatchNorm& norm, const Array& x, const Array& gamma,
                              const Array& beta);

}  // namespace sinter::graph
