// How one of cuDNN's engines is chosen for a graph.
#pragma once

#include "calls/layer/cudnn/descriptor.hpp"

namespace sinter::calls::dnn {

/// The most that a layer's engine may ask for. A transform can want many times its input's memory.
std::int64_t most_workspace(const CallSite& site);

/// Which an engine must compute on.
enum class Cores : std::uint8_t { any, tensor };

/// The first engine in cuDNN's own ranking that is fit, so that runs choose alike.
/// It runs the finished `operations`, and takes the tensors with these `ids`.
std::optional<Engine> choose_engine(cudnnHandle_t handle, std::span<const Descriptor> operations,
                                    const std::vector<std::int64_t>& ids, std::int64_t most_bytes,
                                    const CallSite& site, Cores cores);

}  // namespace sinter::calls::dnn
