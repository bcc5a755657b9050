// Rules for factorisations whose parts would not give a finite derivative. All take one batch axis.
#pragma once

#include <sinter/solvers.hpp>

#include "graph/adjoint.hpp"

namespace sinter::calls {

/// The cotangent of a matrix, given its reduced `parts`, and the cotangents of a reduced or a full
/// `u`, of `s` and of `vh`. `all` has the parts to which those belong.
Array svd_cotangent(const linalg::SvdResult& parts, const graph::Adjoint& all);

/// Likewise for the values and the vectors of `eig`.
Array eig_cotangent(const linalg::EigenResult& parts, const graph::Cotangents& given);

}  // namespace sinter::calls
