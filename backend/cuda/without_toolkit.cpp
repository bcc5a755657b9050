// Stands in for the CUDA back end in a build for the CPU alone.
#include "backend/cuda/allocation.hpp"
#include "backend/cuda/cuda_backend.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace sinter::cuda {

const Survey& survey() {
  static const auto* const found =
      new Survey{.problem = "Sinter was built without the CUDA Toolkit"};
  return *found;
}

std::unique_ptr<backend::Backend> make_backend(int /*index*/) {
  throw DeviceError(survey().problem);
}

Allocation allocation_at(const void* /*address*/) { return {}; }

std::optional<std::string> compile_errors(const std::string& /*text*/,
                                          const std::string& /*file_name*/) {
  return std::nullopt;
}

}  // namespace sinter::cuda
