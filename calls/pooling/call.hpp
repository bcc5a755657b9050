#pragma once

#include "calls/layer/sliding.hpp"
#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// y from x or, backward, dx from dy. For a maximum, x and y follow dy.
struct Pooling final : CallWithRoutines {
  enum class Kind : std::uint8_t { max, mean_with_padding, mean_without_padding };

  Pooling(Kind of, bool is_backward, Sliding windows, const Shape& result)
      : kind(of), backward(is_backward), sliding(std::move(windows)), shape(result) {}

  std::string_view name() const override;
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;

  Kind kind;
  bool backward;
  bool shares_ties = false;  ///< Or else the first of a window's equal maxima gets all of its dy.
  Sliding sliding;
  Shape shape;  ///< Of the result.
};

extern const Routine& pooling_on_cudnn;

}  // namespace sinter::calls
