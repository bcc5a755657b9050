#pragma once

#include <optional>

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// A value found by strides in the memory of another.
struct Alias {
  ValueId base;  ///< Not a view.
  graph::Layout layout;
};

/// The value that `id` is a view of, through any number of views, or else `id` itself.
ValueId beneath_views(const Program& program, ValueId id);

/// Looks through views to the value beneath. There is no answer if strides cannot express them.
std::optional<Alias> try_alias(const Program& program, ValueId id);

/// The same for an output or a library's operand, which `place_operands` has made expressible.
Alias alias(const Program& program, ValueId id);

/// A batch of matrices as BLAS addresses them, in row-major terms.
struct Matrices {
  ValueId array;
  graph::SymInt offset = 0;
  bool transposed = false;
  std::int64_t leading = 0;  ///< The distance between stored rows.
  std::int64_t batch_stride = 0;
};

/// Describes an array of `shape` to BLAS, if it can address that without a copy.
std::optional<Matrices> as_matrices(const Alias& where, const Shape& shape);

}  // namespace sinter::passes
