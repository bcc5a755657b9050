#pragma once

#include <span>

#include "passes/fusion/use.hpp"

namespace sinter::passes {

/// Whether computing a value for each of its `uses` costs less than passing it through memory. The
/// `roots` are those chosen so far, and may include the value, which is then stored either way.
/// What it adds to one kernel must stay within `spare_weight`. `largest_array` is the size of the
/// largest that is in memory however the program is fused.
bool cheaper_repeated(const Program& program, const PerValue<Reason>& roots, ValueId id,
                      std::span<const Use> uses, int spare_weight, std::int64_t largest_array);

}  // namespace sinter::passes
