// Inputs that are the same in every library.
#pragma once

#include <vector>

#include <sinter/sinter.hpp>

#include "rows.hpp"

namespace bench::programs {

/// Scattered over [0, 1), in float64.
sinter::Array field(const sinter::Shape& shape, int seed);

/// A field of each shape, with seeds from 1.
Arrays fields(const std::vector<sinter::Shape>& shapes, sinter::DType dtype = sinter::float64);

}  // namespace bench::programs
