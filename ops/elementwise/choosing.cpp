// Functions that are given piece by piece.
#include <sinter/dtype_info.hpp>
#include <sinter/elementwise.hpp>

#include "ops/core/precision.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::fail;

// The numbers are weak beside all of the arrays, wherever they stand.
DType common_dtype(const std::vector<Operand>& operands) {
  std::vector<DType> of_arrays{bool_};
  for (const Operand& operand : operands) {
    if (operand.array()) of_arrays.push_back(operand.array()->dtype());
  }
  DType dtype = result_type(of_arrays);
  for (const Operand& operand : operands) {
    if (operand.scalar()) dtype = graph::promote(dtype, *operand.scalar());
  }
  return dtype;
}

}  // namespace

Array select(const std::vector<Array>& conditions, const std::vector<Operand>& choices,
             const Operand& otherwise) {
  const ApiScope scope("select");
  if (conditions.empty()) fail<ValueError>("needs at least one array");
  if (conditions.size() != choices.size()) {
    fail<ShapeError>("{} conditions do not match {} choices", conditions.size(), choices.size());
  }
  std::vector<Operand> all = choices;
  all.push_back(otherwise);
  const DType dtype = common_dtype(all);
  const Device device = conditions[0].device();
  Array chosen = ops::as_array(otherwise, dtype, device);
  for (std::size_t i = conditions.size(); i-- > 0;) {
    if (conditions[i].dtype() != bool_) {
      fail<DTypeError>("condition {} is {}, not bool; compare it with 0", i, conditions[i].dtype());
    }
    chosen = where(conditions[i], ops::as_array(choices[i], dtype, device), chosen);
  }
  return chosen;
}

Array heaviside(const Operand& a, const Operand& at_zero) {
  const ApiScope scope("heaviside");
  const auto [x, middle] = ops::as_arrays(a, at_zero, ops::real_float_dtype(a, at_zero));
  return where(x == 0, middle, where(isnan(x), x, x > 0));
}

}  // namespace sinter
