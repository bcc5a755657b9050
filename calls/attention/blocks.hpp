// Attention as products and softmaxes, on so few queries at a time that the scores take memory in
// proportion to the length.
#pragma once

#include "calls/attention/call.hpp"

namespace sinter::calls {

/// A block has about so many scores, but never so few queries that its products would be slow.
struct BlockLimits {
  static BlockLimits of(const AttentionSettings& settings, std::int64_t keys);

  std::int64_t scores;
  std::int64_t fewest_queries = 256;
};

/// The results of `Attention`.
std::vector<Array> attend_in_blocks(const AttentionSettings& settings,
                                    const std::vector<Array>& operands, BlockLimits limits);

/// The results of `AttentionGradient`.
std::vector<Array> gradients_in_blocks(const AttentionSettings& settings,
                                       const std::vector<Array>& operands, BlockLimits limits);

/// `a`, of shape `(batch, heads, keys, width)`, with zeros for the keys past their `lengths`.
Array zeroed_past(const Array& lengths, const Array& a);

}  // namespace sinter::calls
