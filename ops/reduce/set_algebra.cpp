#include <sinter/joining.hpp>
#include <sinter/sets.hpp>

#include "graph/base/api_scope.hpp"

namespace sinter {

using graph::ApiScope;

Array union1d(const Array& a, const Array& b) {
  const ApiScope scope("union1d");
  return unique(concatenate({a, b}, all_axes));
}

Array intersect1d(const Array& a, const Array& b) {
  const ApiScope scope("intersect1d");
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Array values = unique(a.astype(dtype));
  return values(isin(values, b));
}

Array setdiff1d(const Array& a, const Array& b) {
  const ApiScope scope("setdiff1d");
  const Array values = unique(a);
  return values(isin(values, b, {.invert = true}));
}

Array setxor1d(const Array& a, const Array& b) {
  const ApiScope scope("setxor1d");
  const auto [values, counts] = unique_counts(concatenate({unique(a), unique(b)}));
  return values(counts == 1);
}

}  // namespace sinter
