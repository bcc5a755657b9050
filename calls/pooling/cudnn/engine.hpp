#pragma once

#include "calls/layer/cudnn_routine.hpp"

namespace sinter::calls::dnn {

/// As `CudnnRoutine::choose`. Only cuDNN's older calls pool.
std::optional<Engine> pooling_engine(const CallSite& site);

}  // namespace sinter::calls::dnn
