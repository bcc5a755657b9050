#pragma once

#include "backend/runtime/command.hpp"

namespace sinter::cpu {

/// One way to run a call on the CPU.
class Routine : public passes::Routine {
 public:
  bool runs_on(const passes::Hardware& hardware) const final { return !hardware.is_gpu(); }

  /// What does the work of `step`, which `plan` gave for `site`. Threads may run it at once.
  virtual backend::Command prepare(const passes::CallSite& site,
                                   const passes::Step& step) const = 0;

 protected:
  ~Routine() = default;
};

}  // namespace sinter::cpu
