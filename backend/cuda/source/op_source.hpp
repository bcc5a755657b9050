#pragma once

#include "backend/cuda/source/source_writer.hpp"
#include "graph/op_table.hpp"

namespace sinter::cuda {

/// The prelude's function for an op, with the type of its result if its operands leave that open.
inline std::string function_for(graph::Op op, DType result) {
  const bool names_its_result =
      op == graph::Op::cast || op == graph::Op::bit_cast || op == graph::Op::draw;
  return names_its_result ? fmt::format("{}<{}>", info(op).name, type_name(result))
                          : std::string(info(op).name);
}

}  // namespace sinter::cuda
