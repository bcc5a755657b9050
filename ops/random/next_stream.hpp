// A generator's state, as the call that is being made sees it.
#pragma once

#include <memory>

#include "ops/random/distributions.hpp"

namespace sinter::ops {

/// Outside a recording, it evaluates whatever loop has yet to say how far it has drawn.
const Counter::State& state_of(const std::shared_ptr<Counter>& counter);

/// The stream of the next draw.
inline RandomStream next_of(const std::shared_ptr<Counter>& counter,
                            Device device = default_device()) {
  return {state_of(counter), device};
}

}  // namespace sinter::ops
