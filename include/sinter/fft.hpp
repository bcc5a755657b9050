// Discrete Fourier transforms, with NumPy's conventions. Half types and float32 are transformed in
// single precision, and all other dtypes in double.
#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter::fft {

/// Which of a transform and its inverse is divided by the number of points.
enum class Norm : std::uint8_t {
  backward,  ///< The inverse.
  ortho,     ///< Each, by the square root.
  forward,   ///< The transform.
};

/// Options of a transform along one axis.
struct AxisOptions {
  std::optional<std::int64_t> n =
      {};  ///< The number of points. The input is cut or padded to suit.
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

/// Options of a transform over several axes.
struct AxesOptions {
  /// The number of points along each of `axes`. The input is cut or padded to suit; -1 leaves it
  /// be.
  Shape shape = {};
  /// By default the last two for a 2-D transform; otherwise as many of the last as `shape` has, or
  /// all.
  Axes axes = all_axes;
  Norm norm = Norm::backward;
};

/// The transform along one axis: `sum(a[j] * exp(-2πi * j * k / n))` for each `k`.
Array fft(const Array& a, const AxisOptions& options = {});
/// The inverse of `fft`.
Array ifft(const Array& a, const AxisOptions& options = {});

/// The first `n / 2 + 1` elements of the `fft` of a real array, which determine the rest.
Array rfft(const Array& a, const AxisOptions& options = {});
/// The inverse of `rfft`. From `m` elements it gives `2 * (m - 1)`, so an odd `n` must be given.
Array irfft(const Array& a, const AxisOptions& options = {});

/// The real `fft` of a signal with Hermitian symmetry, given its first half. `n` is as in `irfft`.
Array hfft(const Array& a, const AxisOptions& options = {});
/// The inverse of `hfft`.
Array ihfft(const Array& a, const AxisOptions& options = {});

/// `fft` over two axes.
Array fft2(const Array& a, const AxesOptions& options = {});
/// The inverse of `fft2`.
Array ifft2(const Array& a, const AxesOptions& options = {});
/// `fft` over any number of axes.
Array fftn(const Array& a, const AxesOptions& options = {});
/// The inverse of `fftn`.
Array ifftn(const Array& a, const AxesOptions& options = {});

/// `rfft` along the last of two axes, and `fft` along the other.
Array rfft2(const Array& a, const AxesOptions& options = {});
/// The inverse of `rfft2`.
Array irfft2(const Array& a, const AxesOptions& options = {});
/// `rfft` along the last of the axes, and `fft` along the others.
Array rfftn(const Array& a, const AxesOptions& options = {});
/// The inverse of `rfftn`.
Array irfftn(const Array& a, const AxesOptions& options = {});

/// The frequency of each element of the `fft` of `n` samples that are `d` apart.
Array fftfreq(std::int64_t n, double d = 1, DType dtype = float64);
/// Likewise for `rfft`.
Array rfftfreq(std::int64_t n, double d = 1, DType dtype = float64);

/// Moves the frequency 0 to the middle of each of `axes`.
Array fftshift(const Array& a, const Axes& axes = all_axes);
/// The inverse of `fftshift`.
Array ifftshift(const Array& a, const Axes& axes = all_axes);

}  // namespace sinter::fft
#pragma GCC visibility pop
