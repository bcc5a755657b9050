#pragma once

#include <span>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Multiplies `(batch, outer, length, inner)` along its third axis by the Kronecker product of the
/// other operands, each `(batch, n, n)`.
struct Kron final : CallWithRoutines {
  static constexpr std::int64_t largest_factor = 8;
  static constexpr std::size_t most_factors = 12;

  /// How much of the first operand a block's shared memory holds.
  static constexpr std::int64_t tile_elements(DType dtype) {
    return dtype == complex128 ? 2048 : 4096;
  }

  std::string_view name() const override { return "kron_matvec"; }
  Types results(const Types& operands) const override { return {operands[0]}; }
  void write_key(KeyWriter& /*key*/) const override {}
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
};

/// The same for `x` of `(batch, outer, length)` and factors of any shape, by a product for each.
Array kron_by_products(std::span<const Array> factors, Array x);

extern const Routine& kron_in_slabs;

}  // namespace sinter::calls
