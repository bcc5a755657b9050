// Checks the parameters of distributions.
#pragma once

#include <limits>

#include <sinter/array.hpp>

namespace sinter::ops {

/// The values that a parameter may take. By default they are all the finite ones.
struct ParameterRule {
  const char* complaint;  ///< About any other value. It must be a literal.
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
};

/// The `least` of a parameter that must be positive.
inline constexpr double least_positive = std::numeric_limits<double>::denorm_min();

/// A parameter of a draw of `shape`, as float64. A number that breaks the rule throws now, and an
/// array when the draw is read.
Array checked_parameter(const Operand& parameter, const ParameterRule& rule, const Shape& shape,
                        Device device);

/// The shape of a draw of vectors.
Shape with_last_axis(Shape shape, std::int64_t length);

/// Throws unless a draw of real numbers can have `dtype`.
void require_real_draw(DType dtype);

}  // namespace sinter::ops
