// The kinds of node that a library or a ready-made kernel computes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <sinter/dtype.hpp>

namespace sinter::graph {

/// `(batch…, m, k) × (batch…, k, n)`. Half-precision operands may give float32.
struct Gemm {
  friend bool operator==(Gemm, Gemm) = default;
};

/// `alpha * a × b + beta * c` for several sets of matrices, with the results end to end in one
/// vector. The operands are each set in turn, and then the constants `alpha` and `beta`.
struct GemmList {
  std::size_t count;
  bool adds;  ///< If not, the sets have no `c`.

  std::size_t set_size() const { return adds ? 3 : 2; }
  friend bool operator==(const GemmList&, const GemmList&) = default;
};

/// Multiplies `(batch, outer, length, inner)` along its third axis by the Kronecker product of the
/// other operands, each `(batch, n, n)`.
struct Kron {
  static constexpr std::int64_t largest_factor = 8;
  static constexpr std::size_t most_factors = 12;

  /// How much of the first operand a block's shared memory holds.
  static constexpr std::int64_t tile_elements(DType dtype) {
    return dtype == complex128 ? 2048 : 4096;
  }

  friend bool operator==(Kron, Kron) = default;
};

/// Normalises the channels along `axis`.
struct BatchNorm {
  enum class Pass : std::uint8_t {
    training,   ///< From x, gamma and beta, the `Result`s y, mean and inv_std.
    inference,  ///< From x, gamma, beta, mean and var, its own value y.
    backward,   ///< From x, gamma, dy, mean and inv_std, the `Result`s dx, dgamma and dbeta.
  };
  static constexpr int results = 3;  ///< One like x, and two like gamma.

  Pass pass;
  double eps;
  std::size_t axis;
  friend bool operator==(const BatchNorm&, const BatchNorm&) = default;
};

/// How a window moves along one spatial axis.
struct Slide {
  std::int64_t window, stride, padding, dilation;
  friend bool operator==(const Slide&, const Slide&) = default;
};

/// How windows move over `(batch, channels, spatial…)`.
struct Sliding {
  std::vector<Slide> slides;
  bool channels_last;
  friend bool operator==(const Sliding&, const Sliding&) = default;
};

/// One of the three arrays of `y = conv(x, w)`, or its gradient, from the other two.
struct Convolution {
  enum class Pass : std::uint8_t {
    forward,  ///< From x and w.
    input,    ///< From dy and w.
    weights,  ///< From dy and x.
  };

  Pass pass;
  std::int64_t groups;
  Sliding sliding;
  friend bool operator==(const Convolution&, const Convolution&) = default;
};

/// y from x or, backward, dx from dy. For a maximum, x and y follow dy.
struct Pooling {
  enum class Kind : std::uint8_t { max, mean_with_padding, mean_without_padding };

  Kind kind;
  bool backward;
  Sliding sliding;
  friend bool operator==(const Pooling&, const Pooling&) = default;
};

/// Sorts along the last axis, stably and with NaN last.
struct Sort {
  bool gives_positions = false;  ///< Where each element came from, as int64, instead of itself.
  bool descending = false;
  /// If not 0, so many low bits tell the keys apart, and a GPU sorts by radix. The lines are then
  /// ascending, under 2^32 long, and of uint32 or uint64 or, without positions, float32 or float64.
  int radix_bits = 0;
  friend bool operator==(const Sort&, const Sort&) = default;
};

/// One result of its operand, a call that has several.
struct Result {
  int index;
  friend bool operator==(Result, Result) = default;
};

}  // namespace sinter::graph
