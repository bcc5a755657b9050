#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Normalises the channels along `axis`.
struct BatchNorm final : CallWithRoutines {
  enum class Pass : std::uint8_t {
    training,   ///< From x, gamma and beta: y, mean and inv_std.
    inference,  ///< From x, gamma, beta, mean and var: y.
    backward,   ///< From x, gamma, dy, mean and inv_std: dx, dgamma and dbeta.
  };

  BatchNorm(Pass which, double epsilon, std::size_t channel_axis)
      : pass(which), eps(epsilon), axis(channel_axis) {}

  std::string_view name() const override;
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override;
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  Rewrite rewrite() const override;

  /// How many neighbouring elements of an array with this shape belong to one channel.
  std::int64_t inner(const Shape& shape) const {
    return graph::element_count(shape, ~graph::AxisSet() << (axis + 1));
  }

  /// cuDNN keeps up with memory only where the channels come last.
  bool is_slow_on_cudnn(const Shape& shape) const {
    constexpr std::int64_t large = 1 << 20;
    return inner(shape) > 1 && graph::element_count(shape) >= large;
  }

  Pass pass;
  double eps;
  std::size_t axis;
  bool gives_variance = false;  ///< In training, as a fourth result. It is biased.
  /// What follows the normalisation in training. Only `fold_neighbours` sets them.
  bool adds_residual = false;  ///< It is a fourth operand.
  bool rectifies = false;
};

/// Makes the residual and the ReLU after each batch-norm part of it, where cuDNN is then quicker.
bool fold_neighbours(passes::Program& program, const Options& options,
                     const passes::Hardware& hardware);

/// All the axes of `shape` but one.
Axes axes_but(std::size_t left_out, const Shape& shape);

extern const Routine& batch_norm_on_cudnn;

}  // namespace sinter::calls
