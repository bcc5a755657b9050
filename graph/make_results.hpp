#pragma once

#include <span>

#include "graph/call.hpp"

namespace sinter::graph {

/// `make_call` with nothing checked. The operands are on `device`, and neither they nor all the
/// `types` of the results are empty.
std::vector<Array> make_results(std::shared_ptr<const Call> call, const Types& types,
                                std::span<const Array> operands, Device device);

}  // namespace sinter::graph
