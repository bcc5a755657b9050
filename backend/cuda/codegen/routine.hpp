#pragma once

#include "backend/cuda/codegen/codegen.hpp"
#include "backend/runtime/command.hpp"

namespace sinter::cuda {

/// One way to run a call on a GPU: by a library, by generated kernels, or by both.
/// In both functions, `step` is what `plan` gave for `site`.
class Routine : public passes::Routine {
 public:
  bool runs_on(const passes::Hardware& hardware) const final { return hardware.is_gpu(); }

  /// What calls the library that the step names. It runs during a turn of the GPU's queue.
  virtual backend::Command prepare(const passes::CallSite& /*site*/,
                                   const passes::Step& /*step*/) const {
    return {};
  }

  /// Any that precede the library come first.
  virtual std::vector<Generated> kernels(const passes::CallSite& /*site*/,
                                         const passes::Step& /*step*/) const {
    return {};
  }

 protected:
  ~Routine() = default;
};

/// The routine that has accepted a call for a GPU.
inline const Routine& routine_at(const passes::CallSite& site) {
  return static_cast<const Routine&>(*site.value.routing->routine);
}

}  // namespace sinter::cuda
