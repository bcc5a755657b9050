#pragma once

#include <sinter/array.hpp>

namespace sinter::ops {

/// `argsort` of a vector of unsigned integers that differ only in their lowest `bits`. It need not
/// look for those, and so never waits.
Array argsort_by_bits(const Array& keys, int bits);

}  // namespace sinter::ops
