#pragma once

#include "passes/capture/capture.hpp"

namespace sinter::passes {

/// A node that an evaluation leaves pending, and its generation from then on.
struct Survivor {
  std::uint32_t place;
  std::uint8_t generation;
};

/// Works out what outlives the evaluation. A surviving value that is being computed again becomes
/// an output if it is worth its memory, so that state which a loop never evaluates cannot pile up.
/// An input that nothing surviving refers to is marked donated. Returns the survivors that stay
/// pending for the first time.
std::vector<Survivor> settle_ownership(Capture& captured, Memory memory = Memory::ample);

}  // namespace sinter::passes
