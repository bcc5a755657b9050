#include "ops/random/parameters.hpp"

#include "ops/core/precision.hpp"
#include "ops/core/require.hpp"

namespace sinter::ops {

Array checked_parameter(const Operand& parameter, const ParameterRule& rule, const Shape& shape,
                        Device device) {
  if (const Scalar* number = parameter.scalar()) {
    const double value = to_double(*number);
    const bool in_range = value >= rule.least && value <= rule.most;
    if (category(*number) == Category::complex || !in_range)
      fail<ValueError>("{}: {}", rule.complaint, describe(*number));
    return constant(value, float64, device);
  }
  const Array values = real_only(*parameter.array()).astype(float64);
  if (try_broadcast(values.shape(), shape) != shape)
    fail<ShapeError>("a parameter of shape {} does not broadcast to {}", values.shape(), shape);
  return require(values >= rule.least && values <= rule.most, rule.complaint, values);
}

Shape with_last_axis(Shape shape, std::int64_t length) {
  shape.push_back(length);
  return shape;
}

void require_real_draw(DType dtype) {
  if (category(dtype) != Category::floating)
    fail<DTypeError>("needs a real floating-point dtype, not {}", dtype);
}

}  // namespace sinter::ops
