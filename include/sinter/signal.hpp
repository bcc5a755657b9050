// Filters and windows for sampled signals.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Which results of a convolution of `n` elements with `m`, where `n >= m`, to keep.
enum class ConvolveMode : std::uint8_t {
  full,   ///< All `n + m - 1` at which the two overlap.
  same,   ///< The middle `n`.
  valid,  ///< The `n - m + 1` at which the shorter lies wholly within the longer.
};

/// The sums of `a[i - k] * v[k]` over `k`, for two vectors.
Array convolve(const Array& a, const Array& v, ConvolveMode mode = ConvolveMode::full);

/// The sums of `a[i + k] * conj(v[k])` over `k`, for two vectors.
Array correlate(const Array& a, const Array& v, ConvolveMode mode = ConvolveMode::valid);

/// A raised cosine of `count` points, which is 0 at both ends.
Array hanning(std::int64_t count, DType dtype = float64);
/// A raised cosine of `count` points, which is 0.08 at both ends.
Array hamming(std::int64_t count, DType dtype = float64);
/// Blackman's sum of three cosines, at `count` points.
Array blackman(std::int64_t count, DType dtype = float64);
/// A triangle of `count` points, which is 0 at both ends.
Array bartlett(std::int64_t count, DType dtype = float64);
/// Kaiser's window of `count` points. It is flat where `beta` is 0, and narrows as that grows.
Array kaiser(std::int64_t count, double beta, DType dtype = float64);

/// Options of `unwrap`.
struct UnwrapOptions {
  std::optional<double> discont = {};  ///< Smaller jumps stay. It is at least half the period.
  std::int64_t axis = -1;
  Scalar period = 2 * std::numbers::pi;  ///< Under an integer one, integers stay integers.
};

/// `phases` with whole periods added, so that neighbours are at most half a period apart.
Array unwrap(const Array& phases, const UnwrapOptions& options = {});

}  // namespace sinter
#pragma GCC visibility pop
