#pragma once

#include "backend/cuda/source/generated.hpp"
#include "calls/solver/call.hpp"

namespace sinter::calls {

/// After cuBLAS's `lu`, mends the factors of singular matrices, and works out the permutations.
cuda::Generated batched_lu_kernel(const CallSite& site);

/// After cuSOLVER's, makes every pivot NaN if a NaN in the matrix has spoiled one.
cuda::Generated nan_kernel(const CallSite& site);

/// After that, works out the permutation from its exchanges of rows.
cuda::Generated permutation_kernel(const CallSite& site);

/// After a library's `svd` that has left `v` in the place of `vh`, takes its adjoint.
cuda::Generated adjoint_kernel(const CallSite& site);

}  // namespace sinter::calls
