#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// An unscaled Fourier transform over the middle axes of `(outer, lengths..., inner)`, where
/// `outer` or `inner` is 1. The spectrum of a real array has `n / 2 + 1` elements along the last of
/// them.
struct Fourier final : CallWithRoutines {
  enum class Kind : std::uint8_t { forward, inverse, from_real, to_real };

  static constexpr std::size_t most_axes = 3;

  Fourier(Kind which, const Shape& points) : kind(which), lengths(points) {}

  Kind kind;
  Shape lengths;  ///< Each is at least 2.

  std::string_view name() const override;
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override { key.put(kind, lengths); }
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
  Rewrite rewrite() const override;
};

/// A `Fourier` in a plan.
struct FourierStep {
  explicit FourierStep(const CallSite& site);

  Fourier::Kind kind;
  Shape lengths;
  std::int64_t outer, inner;
  bool is_double;

  /// The extents of the spectrum, without the batch.
  Shape spectrum() const;
  /// One line for `explain()`.
  std::string describe() const;

  friend bool operator==(const FourierStep&, const FourierStep&) = default;
};

/// What both routines need: a dense operand that starts on a whole complex number. They may
/// overwrite the operand of `to_real`.
Needs fourier_needs();

extern const Routine& fourier_on_fftw;
extern const Routine& fourier_on_cufft;

}  // namespace sinter::calls
