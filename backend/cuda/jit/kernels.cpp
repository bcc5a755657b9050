#include "backend/cuda/jit/kernels.hpp"

namespace sinter::cuda {

std::shared_ptr<const Module> Kernels::request(const Generated& kernel, bool fast_math) {
  std::shared_ptr<Module>& module = modules_[{fast_math, kernel.own_source()}];
  if (!module) module = std::make_shared<Module>();
  if (!module->function && !missing_.contains(module)) {
    missing_[module] = {kernel.entry_point, {kernel.complete_source(), architecture_, fast_math}};
  }
  return module;
}

void Kernels::load_requested() {
  if (missing_.empty()) return;
  std::map<std::shared_ptr<Module>, Request> requests = std::exchange(missing_, {});
  if (modules_.is_crowded()) release_unused();
  std::vector<Source> sources;
  sources.reserve(requests.size());
  for (auto& [module, request] : requests) sources.push_back(std::move(request.source));
  const std::vector<std::string> binaries = binaries_of(sources, DiskCache::for_this_user());

  const ContextScope scope(queue_.context());
  for (auto binary = binaries.begin(); const auto& [module, request] : requests) {
    Module loaded;
    check(driver().cuModuleLoadData(&loaded.handle, binary++->data()), "loading a kernel");
    const CUresult status =
        driver().cuModuleGetFunction(&loaded.function, loaded.handle, request.entry_point.c_str());
    if (status != CUDA_SUCCESS)
      report(driver().cuModuleUnload(loaded.handle), "unloading a kernel");
    check(status, "finding a kernel");
    *module = loaded;
  }
}

// A plan that is gone may have left kernels running.
void Kernels::release_unused() {
  const ContextScope scope(queue_.context());
  check(driver().cuStreamSynchronize(queue_.join()), "waiting for the GPU");
  modules_.sweep([](const Module& module) {
    if (module.handle) report(driver().cuModuleUnload(module.handle), "unloading a kernel");
  });
}

}  // namespace sinter::cuda
