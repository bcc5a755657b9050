#include "calls/layer/cudnn/legacy.hpp"

namespace sinter::calls::dnn {

bool fits_grid(const Tensor& tensor) {
  return tensor.dtype != bfloat16 && tensor.extents[0] <= grid_axis &&
         tensor.extents[1] <= grid_axis;
}

std::vector<int> narrowed(const std::vector<std::int64_t>& numbers) {
  return {numbers.begin(), numbers.end()};
}

std::shared_ptr<cudnnTensorStruct> describe(const Tensor& tensor) {
  cudnnTensorDescriptor_t made = nullptr;
  check(api().cudnnCreateTensorDescriptor(&made));
  std::shared_ptr<cudnnTensorStruct> owned(made, api().cudnnDestroyTensorDescriptor);
  check(api().cudnnSetTensorNdDescriptor(
      made, data_type(tensor.dtype), static_cast<int>(tensor.extents.size()),
      narrowed(tensor.extents).data(), narrowed(tensor.strides).data()));
  return owned;
}

}  // namespace sinter::calls::dnn
