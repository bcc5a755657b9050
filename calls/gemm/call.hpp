#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// What a product of matrices does to its sums: `activation(alpha * sums + beta * c + bias)`.
struct Epilogue {
  enum class Activation : std::uint8_t { none, relu, gelu_tanh };

  std::optional<passes::Number> alpha = {};
  std::optional<passes::Number> beta = {};
  bool adds_c = false;     ///< Then `c` follows the two factors among the operands,
  bool adds_bias = false;  ///< and then the bias comes last. Both broadcast.
  Activation activation = Activation::none;
};

/// `(batch…, m, k) × (batch…, k, n)`. Half-precision operands may give float32.
struct Gemm final : CallWithRoutines {
  explicit Gemm(DType gives, Epilogue then = {}) : result(gives), epilogue(then) {}

  std::string_view name() const override { return "gemm"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  bool is_product() const override { return true; }
  std::optional<std::size_t> streamed_operand(const Types& operands) const override;
  bool allows_padding(const Types& operands, std::span<const graph::AxisSet> padded) const override;
  std::optional<std::string> reason_to_decompose(
      const CallSite& site, const passes::Neighbours& neighbours) const override;
  Rewrite rewrite() const override;
  bool computes_operand(const CallSite& site, ValueId operand) const override;

  DType result;
  Epilogue epilogue;  ///< Only `fold_epilogues` gives one.
};

/// `alpha * a × b + beta * c` for several sets of matrices. The operands are each set in turn, and
/// then the constants `alpha` and `beta`. The results lie end to end in one vector, since thousands
/// of allocations would cost more than small products do.
struct GemmList final : CallWithRoutines {
  static constexpr std::size_t numbers = 2;

  explicit GemmList(bool with_c) : adds(with_c) {}

  std::string_view name() const override { return "gemm_batched"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override { key.put(adds); }
  std::vector<const Routine*> routines() const override;

  std::size_t set_size() const { return adds ? 3 : 2; }

  bool adds;  ///< If not, the sets have no `c`.
};

extern const Routine& gemm_on_openblas;
extern const Routine& gemm_in_tiles;
extern const Routine& gemm_on_cublas;

}  // namespace sinter::calls
