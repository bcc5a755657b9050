// Layers through cuDNN's graph API.
#pragma once

#include "calls/layer/cudnn/api.hpp"

namespace sinter::cuda::dnn {

/// Each takes the first engine in cuDNN's own ranking that is fit, so that runs choose alike.
std::optional<DnnRoutine> by_graph(cudnnHandle_t handle, const passes::Layer& layer,
                                   const graph::Convolution& call, bool fast_math);
std::optional<DnnRoutine> by_graph(cudnnHandle_t handle, const passes::Layer& layer,
                                   const graph::BatchNorm& call, bool fast_math);

}  // namespace sinter::cuda::dnn
