#pragma once

#include "graph/adjoint.hpp"

namespace sinter::calls {

/// The rule of a product of matrices whose batches have yet to be broadcast.
graph::Cotangents product_cotangents(const graph::Adjoint& at);

}  // namespace sinter::calls
