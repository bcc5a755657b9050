// Builds elementwise nodes under the op table's rules.
#pragma once

#include <sinter/array.hpp>

#include "graph/base/api_scope.hpp"
#include "graph/node.hpp"
#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// A 0-d constant.
Array constant(const Scalar& number, DType dtype, Device device);

/// An array of `number` throughout.
Array fill(const Shape& shape, const Scalar& number, DType dtype, Device device);

/// The dtype that two operands promote to.
DType common_dtype(const Operand& a, const Operand& b);

/// The device of the first array among `operands`, or the default if all are numbers.
Device device_of(std::initializer_list<const Operand*> operands);

/// An operand as an array of `dtype`; a number goes on `device`.
Array as_array(const Operand& operand, DType dtype, Device device);

/// `op` applied after promotion and broadcasting, as the operation `name`.
Array map(const char* name, Op op, const Array& a);
Array map(const char* name, Op op, Operand&& a, Operand&& b);
inline Array map(const char* name, Op op, const Operand& a, const Operand& b) {
  return map(name, op, Operand(a), Operand(b));
}
Array map(const char* name, Op op, const Operand& a, const Operand& b, const Operand& c);

}  // namespace sinter::ops
