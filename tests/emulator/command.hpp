#pragma once

#include <string>
#include <vector>

namespace sinter::emulator {

struct Outcome {
  bool succeeded;
  std::string output;  ///< Both streams, and the signal that ended the program if one did.
};

/// Runs the program `words[0]` with the other words as its arguments, and waits for it.
Outcome run_command(const std::vector<std::string>& words);

}  // namespace sinter::emulator
