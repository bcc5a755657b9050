// Subscripts that are one mask in an array, among any integers, slices and new axes.
#pragma once

#include <optional>

#include "ops/core/selection.hpp"

namespace sinter::ops {

/// Such subscripts, resolved against a shape without the mask's elements.
struct MaskedRegion {
  Selection region;  ///< What they would select if the mask's axes were taken whole.
  Array mask;
  std::size_t trailing;  ///< How many axes of the region follow the mask's.
  bool moves_to_front;   ///< NumPy puts the selected axis before those that precede the mask.
};

/// Nothing for other subscripts, or an empty mask. Throws if they do not suit the shape of `a`.
std::optional<MaskedRegion> masked_region(const Array& a, const Subscript& subscripts);

/// Whether work on the whole region of `a` can take the place of work on what the mask selects.
bool can_stay_whole(const Array& a, const MaskedRegion& masked);

}  // namespace sinter::ops
