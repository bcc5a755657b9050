#pragma once

#include <string>

#include "calls/gemm/call.hpp"

namespace sinter::calls {

using passes::Matrices;

/// Products of matrices, whose results lie end to end, each in row-major order.
struct GemmStep {
  /// An `m × k` matrix times a `k × n` one, and what is added.
  struct Product {
    std::int64_t m, n, k;
    Matrices a, b;
    std::optional<Matrices> c = {};
    std::int64_t first = 0;  ///< The place of its first element among the results.
  };

  /// How a generated kernel cuts up a result. Each thread of a team keeps `rows × columns` sums,
  /// and the team stages `depth` of the inner extent at a time.
  struct Tiling {
    int team_rows, team_columns;
    int rows, columns;
    int depth;
    int teams = 1;  ///< In a block.

    int height() const { return team_rows * rows; }
    int width() const { return team_columns * columns; }
    int threads() const { return teams * team_rows * team_columns; }
    /// The elements of shared memory for one team.
    int room() const { return depth * (height() + width() + 2); }
  };

  /// The bytes that describe one product of a list to its kernel.
  static constexpr std::int64_t entry_bytes = 112;

  DType dtype, result_dtype;
  ValueId result;
  bool is_list = false;  ///< If not, the one product stands for a `batch` at even strides.
  std::vector<Product> products = {};
  std::int64_t batch = 1;
  Epilogue epilogue = {};
  std::optional<Alias> bias = {};
  std::optional<Tiling> tiling = {};  ///< If a generated kernel does the work, not a library.
  int alignment = 0;                  ///< Of every row, in bytes, if cuBLASLt does it.

  /// Whether a library has more to do than scale the product.
  bool needs_cublas_lt() const {
    return products[0].c || bias || epilogue.activation != Epilogue::Activation::none;
  }
};

/// What every routine asks of a `Gemm` or `GemmList`: matrices that BLAS can address.
Needs gemm_needs(const CallSite& site);

/// Whether a generated kernel beats cuBLAS, as it does on a list or a large batch of tiny products.
bool suits_tiles(const CallSite& site);

/// There is no step if it could not address an operand, or do all of the epilogue.
std::optional<GemmStep> gemm_step(const CallSite& site);

/// One line for `explain()`.
std::string describe(const GemmStep& step);

}  // namespace sinter::calls
