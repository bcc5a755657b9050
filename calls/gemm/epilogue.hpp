#pragma once

#include <optional>

#include "graph/guards.hpp"

namespace sinter::passes {

/// A number that a step is given.
struct Number {
  graph::Literal value;
  DType dtype;
  std::optional<graph::NumberId> variable = {};  ///< Where each run finds it, if not in `value`.
  bool negated = false;
};

/// What a product of matrices does to its sums: `activation(alpha * sums + beta * c + bias)`.
struct Epilogue {
  enum class Activation : std::uint8_t { none, relu, gelu_tanh };

  std::optional<Number> alpha = {};
  std::optional<Number> beta = {};
  bool adds_c = false;     ///< Then `c` follows the two factors among the operands,
  bool adds_bias = false;  ///< and then the bias comes last. Both broadcast.
  Activation activation = Activation::none;
};

}  // namespace sinter::passes
