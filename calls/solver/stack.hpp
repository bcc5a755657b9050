// Between the users' matrices and the calls, which take one batch axis and no half types.
#pragma once

#include "calls/solver/call.hpp"
#include "ops/core/matrices.hpp"

namespace sinter::calls {

/// A user's batch of matrices.
class Stack {
 public:
  explicit Stack(const Array& a);

  /// As `(batch, m, n)`, in the dtype that they are computed in.
  const Array& matrices() const { return matrices_; }

  /// A result with the user's batch axes in place of its first, and in the user's precision.
  Array restored(const Array& result) const;

 private:
  Shape batch_;
  DType dtype_;
  Array matrices_;
};

/// What `call` gives. For empty operands that is zeros.
std::vector<Array> solver_results(const Solver& call, const std::vector<Array>& operands);

/// For each triangular matrix, whether its diagonal has a zero.
Array is_singular(const Array& triangles);

/// The solution for the factors that `lu_factor` gives, all with one batch axis.
Array substituted(const Array& packed, const Array& permutation, const Array& b);

}  // namespace sinter::calls
