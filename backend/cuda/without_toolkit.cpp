// Stands in for the CUDA back end in a build for the CPU alone.
#include "backend/cuda/cuda_backend.hpp"

namespace sinter::cuda {

const Survey& survey() {
  static const auto* const found =
      new Survey{.problem = "Sinter was built without the CUDA Toolkit"};
  return *found;
}

std::unique_ptr<backend::Backend> make_backend(int /*index*/) {
  throw DeviceError(survey().problem);
}

}  // namespace sinter::cuda
