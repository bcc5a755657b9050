#include <sinter/elementwise.hpp>

#include "graph/ops/map.hpp"

namespace sinter {
namespace {

using graph::Op;

// The answer when the left operand is known to be the lesser, or known to be the greater.
bool foregone(Op op, bool left_is_less) {
  return op == Op::not_equal || (op != Op::equal && left_is_less);
}

// Integers compare exactly, even where no one dtype holds both sides.
Array compare(const char* name, Op op, const Operand& a, const Operand& b) {
  const graph::Operation operation(name);
  const DType common = graph::common_dtype(a, b);
  if ((a.array() == nullptr) != (b.array() == nullptr)) {
    const Array& array = a.array() ? *a.array() : *b.array();
    const Scalar& number = a.array() ? *b.scalar() : *a.scalar();
    if (!graph::fits(number, common)) {
      const bool left_is_less = (graph::to_double(number) > 0) == (a.array() != nullptr);
      // Comparing the array with itself keeps any bad index behind it from going unreported.
      return graph::map(name, foregone(op, left_is_less) ? Op::equal : Op::not_equal, array, array);
    }
  } else if (a.array() && graph::is_inexact(common)) {
    const Array& left = *a.array();
    const Array& right = *b.array();
    if (!graph::is_inexact(left.dtype()) && !graph::is_inexact(right.dtype())) {
      const bool left_is_signed = graph::is_signed(left.dtype());
      return where((left_is_signed ? left : right) < 0, foregone(op, left_is_signed),
                   graph::map(name, op, left.astype(uint64), right.astype(uint64)));
    }
  }
  return graph::map(name, op, a, b);
}

}  // namespace

Array operator==(const Operand& a, const Operand& b) {
  return compare("operator==", Op::equal, a, b);
}
Array operator!=(const Operand& a, const Operand& b) {
  return compare("operator!=", Op::not_equal, a, b);
}
Array operator<(const Operand& a, const Operand& b) { return compare("operator<", Op::less, a, b); }
Array operator<=(const Operand& a, const Operand& b) {
  return compare("operator<=", Op::less_equal, a, b);
}
Array operator>(const Operand& a, const Operand& b) { return compare("operator>", Op::less, b, a); }
Array operator>=(const Operand& a, const Operand& b) {
  return compare("operator>=", Op::less_equal, b, a);
}

}  // namespace sinter
