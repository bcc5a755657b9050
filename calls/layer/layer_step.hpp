#pragma once

#include <string>

#include "passes/ir/alias.hpp"

namespace sinter::passes {

/// All that cuDNN needs to know in order to choose a routine. Every array is row-major.
struct Layer {
  std::variant<graph::BatchNorm, graph::Convolution, graph::Pooling> call;
  DType dtype;
  std::vector<Shape> operands;
  Shape result;

  friend bool operator==(const Layer&, const Layer&) = default;
};

/// The layer that `call` is, whose operands are in `program`.
Layer layer_of(const Program& program, const Value& call);

/// A call to cuDNN.
struct LayerStep {
  Layer layer;
  std::vector<Alias> arrays;  ///< The operands, and then the results.
};

/// The step that computes the layer `id`.
LayerStep layer_step(const Program& program, ValueId id);

/// One line for `explain()`.
std::string describe(const LayerStep& step);

}  // namespace sinter::passes
