#pragma once

#include <set>
#include <string>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Computes a product that is only read transposed, as the gradient of `x × wᵀ` is, as `bᵀ × aᵀ`.
/// Its readers then go through it in order.
passes::Program turn_products(passes::Program program, const passes::Hardware& hardware,
                              std::set<std::string>& remarks);

}  // namespace sinter::calls
