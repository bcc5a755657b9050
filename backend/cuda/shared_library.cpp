#include "backend/cuda/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <sinter/error.hpp>

namespace sinter::cuda {

SharedLibrary::SharedLibrary(std::string file, const char* product)
    : file_(std::move(file)), product_(product) {
  if (backend::injected_status(file_) != 0) return;
  handle_ = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) return;
  problem_ = dlerror();
  handle_ = dlopen(fmt::format("{}/{}", SINTER_TOOLKIT_LIBRARY_DIR, file_).c_str(),
                   RTLD_NOW | RTLD_LOCAL);
}

bool SharedLibrary::is_loaded(const char* file) {
  return dlopen(file, RTLD_NOW | RTLD_NOLOAD) != nullptr;
}

std::string SharedLibrary::problem() const {
  return fmt::format("{} cannot be loaded ({}); install {} or add its folder to LD_LIBRARY_PATH",
                     file_, problem_, product_);
}

void* SharedLibrary::function(const char* name) const {
  if (handle_ == nullptr) throw DeviceError(problem());
  void* found = dlsym(handle_, name);
  if (found == nullptr)
    throw DeviceError(
        fmt::format("{} lacks {}; install a newer version of {}", file_, name, product_));
  return found;
}

}  // namespace sinter::cuda
