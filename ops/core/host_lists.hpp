// Limits on what a function builds on the host from a count or an extent.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// Throws `LimitError` for more than 2^24 `things` that are an array or a few each, and
/// `OutOfMemory` if the host has no room for them.
void check_array_count(std::int64_t count, std::string_view things);

/// Likewise for a table of more than 2^30 positions, which is to be a subscript.
void check_table_length(std::int64_t count);

}  // namespace sinter::ops
