#include "ops/reduce/tally.hpp"

#include <sinter/eval.hpp>

#include "ops/core/lookup.hpp"
#include "ops/core/map.hpp"
#include "ops/core/update.hpp"

namespace sinter::ops {

Array tally(const Array& indices, std::int64_t bins, const Array& amounts) {
  const DType given = amounts.dtype();
  const DType dtype = is_inexact(given) ? result_type(given, float64) : given;
  const Array zeros = fill({bins}, 0, dtype, indices.device());
  const Selection places = select_in_vector(indices, true);
  return dtype != given ? add_each(zeros, places, amounts.astype(dtype))
                        : write(zeros, places, amounts, Op::add);
}

Array tally(const Array& indices, std::int64_t bins) {
  return tally(indices, bins, constant(1, int64, indices.device()));
}

MinMaxResult evaluated_ends(const Array& a) {
  // Computed anew, an element might differ from the one that was measured.
  eval(a);
  MinMaxResult ends = minmax(a);
  eval(ends.min, ends.max);
  return ends;
}

}  // namespace sinter::ops
