#pragma once

#include <array>

#include "backend/runtime/bindings.hpp"
#include "calls/gemm/step.hpp"

namespace sinter::calls {

/// A rectangle of one product's result.
struct ResultTile {
  std::size_t product;
  std::int64_t row, column;
  std::int64_t rows, columns;
};

/// The products of a step on the CPU that has a factor of a half type, or of int8.
class NarrowStep {
 public:
  /// Whether the call is one of those.
  static bool suits(const CallSite& site);

  explicit NarrowStep(const CallSite& site);

  const GemmStep& gemm() const { return gemm_; }

  /// Whether a product has so few rows or columns that it does better without OpenBLAS.
  static bool is_thin(const GemmStep::Product& product);

  /// The most rows or columns of a tile, which bounds the memory that a thread widens into.
  static std::int64_t longest_side(const GemmStep::Product& product);

  /// For `explain()`.
  std::string description() const;

  /// Computes a tile of the `matrix`th result of the batch.
  void multiply(const ResultTile& tile, std::int64_t matrix, const backend::Bindings& memory) const;

 private:
  GemmStep gemm_;
  std::array<DType, 2> dtypes_;
  std::optional<Alias> scales_;  // Of the int8 factor.
  DType scale_dtype_ = float32;
};

}  // namespace sinter::calls
