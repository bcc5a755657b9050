#pragma once

#include <string>

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// The choice to decompose a call, though a routine might take it.
struct Fusible {
  std::string reason;     ///< In words that can follow "because".
  bool may_stay_pending;  ///< Its result need not be stored for a user who holds it.
};

/// The calls that are quicker as ordinary operations, by themselves or with what they then fuse
/// with.
PerValue<std::optional<Fusible>> find_fusible_calls(const Program& program, const Options& options,
                                                    const Hardware& hardware);

}  // namespace sinter::passes
