// Stands in for the CUDA back end in a build for the CPU alone.
#include "backend/cuda/driver/allocation.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/runtime/cuda_backend.hpp"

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
