#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "graph/op_table.hpp"

namespace sinter::cuda {

/// Appends the files of graph/scalar/ that a kernel needs only if it `applies` certain ops.
void add_op_preludes(std::vector<std::string_view>& parts,
                     const std::function<bool(graph::Op)>& applies);

}  // namespace sinter::cuda
