#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Takes the values, columns, row starts and splits of a `SparsePattern`, whose indices it trusts,
/// and then a dense matrix of the values' dtype. Gives their product.
struct SparseProduct final : CallWithRoutines {
  std::string_view name() const override { return "sparse_matmul"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& /*key*/) const override {}
  std::vector<const Routine*> routines() const override;
};

/// What every routine sees of a sparse product.
struct SparseStep {
  /// The matrix is dense in memory, and the dense operand has no gaps within a row.
  static Needs needs();

  explicit SparseStep(const CallSite& site);

  /// The length of the path of merge_path.cuh.
  std::int64_t steps() const { return rows + entries; }

  DType dtype, index_dtype;
  std::int64_t rows, entries;
  std::int64_t width;  ///< Of the dense operand and the result.
  Alias values, columns, row_starts, splits, x;
  std::int64_t pitch;  ///< Between the rows of `x`.
  ValueId result;
};

/// The start of a line for `explain()`.
std::string describe(const SparseStep& step);

extern const Routine& sparse_product_on_cpu;
extern const Routine& sparse_product_on_gpu;

}  // namespace sinter::calls
