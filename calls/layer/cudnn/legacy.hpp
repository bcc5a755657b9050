// What cuDNN's older calls take, which serve the cases that its graph API lacks.
#pragma once

#include "calls/layer/cudnn/api.hpp"

namespace sinter::calls::dnn {

/// The calls refuse only when they run, so this goes by their documented limits. Their kernels put
/// the batch and the channels on short axes of their grids.
inline constexpr std::int64_t grid_axis = 65535;
bool fits_grid(const Tensor& tensor);

std::vector<int> narrowed(const std::vector<std::int64_t>& numbers);

std::shared_ptr<cudnnTensorStruct> describe(const Tensor& tensor);

}  // namespace sinter::calls::dnn
