// Arrays on the host, for plain loops to work on, and their way to and from a device.
#pragma once

#include <cstdint>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/samples.hpp"

namespace sinter::testing {

/// Elements in row-major order. Images are `(batch, channels, spatial…)`.
struct Tensor {
  Shape shape;
  Values values;

  static Tensor filled(const Shape& shape, double value);
  /// The elements of `sample`, which every floating dtype holds exactly.
  static Tensor random(const Shape& shape, unsigned seed);

  std::int64_t size() const { return std::ssize(values); }
  double& operator[](std::int64_t position) { return values[static_cast<std::size_t>(position)]; }
  double operator[](std::int64_t position) const {
    return values[static_cast<std::size_t>(position)];
  }
};

/// The product of the extents.
std::int64_t volume(const Shape& shape);

/// The extents after the first two.
Shape spatial(const Shape& shape);

/// `(batch, channels, extents…)`.
Shape image_shape(std::int64_t batch, std::int64_t channels, const Shape& extents);

/// How an operand is stored when a layer is called on it.
enum class Storage : std::uint8_t {
  dense,
  transposed,  ///< In column-major order.
  offset,      ///< One element into its memory, and so not aligned.
  strided,     ///< In every other element of its memory.
  pending,     ///< Not yet computed.
};

/// The form in which tensors are given to a layer, and are expected back.
struct Format {
  DType dtype = float32;
  bool channels_last = false;  ///< Axis 1, if there is one, comes last.
  Storage storage = Storage::dense;

  /// The options of a layer, for images in this format.
  template <class LayerOptions>
  LayerOptions applied_to(LayerOptions options) const {
    options.channels_last = channels_last;
    return options;
  }

  /// `tensor` on the default device.
  Array upload(const Tensor& tensor) const;

  /// Whether the dtype and shape are right, and each element is within `tolerance` times the
  /// largest finite one expected. NaN matches NaN.
  ::testing::AssertionResult holds(const Array& actual, const Tensor& expected,
                                   double tolerance) const;
  /// The same, with room for the dtype's rounding and for Winograd's and Fourier's algorithms.
  ::testing::AssertionResult holds(const Array& actual, const Tensor& expected) const;
};

/// Whether the plan for an sm_90 GPU calls cuDNN.
bool plans_cudnn(const std::vector<Array>& arrays, const Options& options = {});

/// Matches a call that throws a `ShapeError` whose message has both shapes.
inline auto refuses_shapes(const Shape& first, const Shape& second) {
  using ::testing::HasSubstr;
  return ::testing::ThrowsMessage<ShapeError>(
      ::testing::AllOf(HasSubstr(to_string(first)), HasSubstr(to_string(second))));
}

}  // namespace sinter::testing
