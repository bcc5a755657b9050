#pragma once

#include "calls/layer/cudnn_routine.hpp"

namespace sinter::calls::dnn {

/// As `CudnnRoutine::choose`.
std::optional<Engine> convolution_engine(cudnnContext* handle, const CallSite& site);

}  // namespace sinter::calls::dnn
