#pragma once

#include <functional>

#include "calls/solver/layout.hpp"

namespace sinter::calls {

/// A `Solver` on the LAPACK that OpenBLAS includes. Threads share the batch, and each matrix has
/// one, since OpenBLAS's own threads would make the bits depend on their number.
class LapackJob {
 public:
  /// One matrix's part of each array, and its thread's scratch memory.
  struct Task {
    std::array<AnyPointer, 5> arrays;
    std::byte* scratch;
    std::int64_t piece;  ///< Which of the right-hand sides.
  };

  explicit LapackJob(const CallSite& site);

  const SolverArrays& arrays() const { return arrays_; }
  std::int64_t workspace_bytes() const { return most_threads() * scratch_.bytes(); }

  /// The arrays are on the host, and begin at `starts`.
  void run(std::span<std::byte* const> starts, std::byte* workspace) const;

 private:
  std::int64_t most_threads() const;

  SolverStep step_;
  SolverArrays arrays_;
  ScratchLayout scratch_;
  std::int64_t pieces_ = 1;
  std::function<void(const Task&)> run_task_;
};

}  // namespace sinter::calls
