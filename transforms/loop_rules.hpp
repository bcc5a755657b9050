// Loops that a tape sees as one operation.
#pragma once

#include "transforms/tracing/trace.hpp"

namespace sinter::transforms {

/// How a loop ends.
struct LoopLength {
  std::int64_t steps;
  bool has_condition = false;  ///< It ends sooner once the last of its state is false.
  LoopProgress progress = {};
};

/// The last state of a loop that no tape watches.
Arrays plain_loop(const LoopLength& length, const Arrays& state, const ArrayFunction& body);

/// Likewise for any loop. The first arguments of its `body` are the state, and the rest never
/// change.
Arrays traced_loop(const LoopLength& length, Trace body, const Arrays& arguments);

}  // namespace sinter::transforms
