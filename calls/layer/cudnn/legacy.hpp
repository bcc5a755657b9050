// Layers through cuDNN's older calls, for the cases that its graph API lacks.
#pragma once

#include "calls/layer/cudnn/api.hpp"

namespace sinter::cuda::dnn {

/// These calls refuse only when they run, so each goes by their documented limits.
std::optional<DnnRoutine> by_legacy_call(cudnnHandle_t handle, const passes::Layer& layer,
                                         const graph::BatchNorm& call);
std::optional<DnnRoutine> by_legacy_call(cudnnHandle_t handle, const passes::Layer& layer,
                                         const graph::Pooling& call);

}  // namespace sinter::cuda::dnn
