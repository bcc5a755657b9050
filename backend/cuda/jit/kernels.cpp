#include "backend/cuda/jit/kernels.hpp"

#include <map>

#include "backend/cuda/jit/binaries.hpp"

namespace sinter::cuda {

Module::Module(const std::string& binary, const std::string& entry_point) {
  CUmodule loaded = nullptr;
  check(driver().cuModuleLoadData(&loaded, binary.data()), "loading a kernel");
  handle_.reset(loaded);
  check(driver().cuModuleGetFunction(&function_, loaded, entry_point.c_str()), "finding a kernel");
}

void Module::Unload::operator()(CUmodule module) const {
  report(driver().cuModuleUnload(module), "unloading a kernel");
}

std::vector<std::shared_ptr<const Module>> Kernels::load(std::span<const Generated> kernels,
                                                         bool fast_math) {
  std::vector<std::shared_ptr<const Module>> modules(kernels.size());
  std::map<Key, std::vector<std::size_t>> missing;  // The places of each among the kernels.
  for (std::size_t place = 0; place < kernels.size(); ++place) {
    Key key{fast_math, kernels[place].own_source()};
    modules[place] = modules_.find(key);
    if (!modules[place]) missing[std::move(key)].push_back(place);
  }
  if (missing.empty()) return modules;
  if (modules_.is_crowded()) release_unused();

  std::vector<Source> sources;
  sources.reserve(missing.size());
  for (const auto& [key, places] : missing)
    sources.push_back({kernels[places[0]].complete_source(), architecture_, fast_math});
  const std::vector<std::string> binaries = binaries_of(sources, DiskCache::for_this_user());

  const ContextScope scope(queue_.context());
  for (auto binary = binaries.begin(); const auto& [key, places] : missing) {
    const std::shared_ptr module =
        modules_.add(key, std::make_shared<Module>(*binary++, kernels[places[0]].entry_point));
    for (const std::size_t place : places) modules[place] = module;
  }
  return modules;
}

// A plan that is gone may have left kernels running. No plan can find them once they are swept.
void Kernels::release_unused() {
  const ContextScope scope(queue_.context());
  const std::vector unused = modules_.sweep();
  check(driver().cuStreamSynchronize(queue_.join()), "waiting for the GPU");
}

}  // namespace sinter::cuda
