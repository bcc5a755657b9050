#include "passes/steps/schedule_steps.hpp"
#include "passes/steps/term_builder.hpp"

namespace sinter::passes {

FusedSteps schedule_steps_for_cpu(const Stencil& /*stencil*/, const Plan& /*single*/,
                                  std::int64_t /*steps*/) {
  throw NotAStencil{"the device is the CPU"};
}

}  // namespace sinter::passes
