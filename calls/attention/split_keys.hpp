#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// A generated kernel for a few queries, as in decoding, which deals the keys out to its blocks.
extern const Routine& attention_by_split_keys;

}  // namespace sinter::calls
