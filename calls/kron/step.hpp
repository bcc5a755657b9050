#pragma once

#include <string>

#include "passes/ir/alias.hpp"

namespace sinter::passes {

/// A generated kernel for a `Kron`. A *slab* is all of the length for `width` of the inner
/// elements, and a block keeps `slabs` of them in shared memory while it applies each factor.
struct KronStep {
  struct Factor {
    int size;
    Alias matrices;

    /// The elements of shared memory for one matrix. The spare ones stagger the banks.
    int room() const { return size * size + 2; }
  };

  static constexpr int threads = 256;

  DType dtype;
  std::int64_t batch, outer, length, inner;
  Alias source;
  ValueId result;
  std::vector<Factor> factors = {};
  std::int64_t width = 1;
  std::int64_t slabs = 1;
};

/// The step that computes the product `id`.
KronStep kron_step(const Program& program, ValueId id);

/// One line for `explain()`.
std::string describe(const KronStep& step);

}  // namespace sinter::passes
