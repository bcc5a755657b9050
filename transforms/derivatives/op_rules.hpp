#pragma once

#include "graph/tape.hpp"

namespace sinter::transforms {

/// Why an op that can give floating-point numbers has no derivative in an operand, if it has none.
std::optional<std::string_view> reason_for_no_rule(graph::Op op, std::size_t operand);

/// The rule of an elementwise operation.
graph::Cotangents map_cotangents(const graph::Operation& operation, const graph::Adjoint& at);

}  // namespace sinter::transforms
