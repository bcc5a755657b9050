#pragma once

#include "graph/tape.hpp"

namespace sinter::transforms {

/// The rule of a primitive that is neither a map nor a call. `so_far` is what its first operand has
/// had from other readers. A rule may add to that in place, and then takes it.
graph::Cotangents primitive_cotangents(const graph::Primitive& primitive, const graph::Adjoint& at,
                                       std::optional<Array>& so_far);

}  // namespace sinter::transforms
