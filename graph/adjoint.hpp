// What a rule for a derivative is given, and what it gives.
#pragma once

#include <optional>
#include <vector>

#include <sinter/array.hpp>

namespace sinter::graph {

/// For each of some arrays, the gradient of a real number with respect to it, or nothing if that is
/// zero. That of a complex element is the gradients of its two parts, as a complex number.
using Cotangents = std::vector<std::optional<Array>>;

/// One operation, on the way back from its results. Its rule gives the cotangents of the first few
/// operands, which need not be summed over broadcast axes or converted to their dtypes. The rule
/// builds ordinary arrays, and so can be differentiated in its turn.
struct Adjoint {
  std::vector<Array> operands, results;
  Cotangents cotangents;     ///< Of the results. At least one is there.
  std::vector<bool> wanted;  ///< For each operand, whether its cotangent will be used.

  /// That of a result, with zeros for none.
  Array cotangent(std::size_t result = 0) const;
};

/// Throws the `ValueError` for differentiating what has no derivative. `reason` can follow
/// "because".
[[noreturn]] void refuse_derivative(std::string_view reason);

}  // namespace sinter::graph
