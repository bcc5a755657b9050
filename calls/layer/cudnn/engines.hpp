// The engines that cuDNN has chosen on each GPU.
#pragma once

#include "calls/layer/cudnn_routine.hpp"

namespace sinter::calls::dnn {

/// Why cuDNN cannot be loaded, if it cannot.
std::optional<std::string> problem_loading();

/// What `routine` chooses for such a call, now or earlier. Null if it finds none.
std::shared_ptr<const Engine> engine_for(const CallSite& site, const CudnnRoutine& routine);

/// Runs that engine on the arrays of `site`.
backend::Command prepare(const CallSite& site, const CudnnRoutine& routine,
                         const passes::Step& step);

}  // namespace sinter::calls::dnn
