#pragma once

#include <sinter/elementwise.hpp>

namespace sinter::ops {

/// `a`, which can be computed only after `earlier`. So what follows from it is neither merged with
/// what follows from `a`, nor started early.
inline Array after(const Array& earlier, const Array& a) {
  return earlier.size() == 0 || earlier.device() != a.device() ? a
                                                               : where(earlier.flat(0) == 0, a, a);
}

}  // namespace sinter::ops
