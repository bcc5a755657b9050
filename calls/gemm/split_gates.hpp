#pragma once

#include <set>
#include <string>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Where parts of a product with a vector meet element by element, as the halves of a gated
/// activation do, makes each part a product of its own. One kernel then computes them all and joins
/// them.
passes::Program split_gates(passes::Program program, const Options& options,
                            const passes::Hardware& hardware, std::set<std::string>& remarks);

}  // namespace sinter::calls
