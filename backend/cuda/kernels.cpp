#include "backend/cuda/kernels.hpp"

namespace sinter::cuda {

const CUfunction& Kernels::request(const Generated& kernel, bool fast_math) {
  CUfunction& function = (fast_math ? fast_ : exact_)[kernel.own_source()];
  if (!function && !missing_.contains(&function)) {
    missing_[&function] = {kernel.entry_point,
                           {kernel.complete_source(), architecture_, fast_math}};
  }
  return function;
}

void Kernels::load_requested() {
  if (missing_.empty()) return;
  std::map<CUfunction*, Request> requests = std::exchange(missing_, {});
  std::vector<Source> sources;
  sources.reserve(requests.size());
  for (auto& [function, request] : requests) sources.push_back(std::move(request.source));
  const std::vector<std::string> binaries = binaries_of(sources, DiskCache::for_this_user());

  const ContextScope scope(queue_.context());
  for (auto binary = binaries.begin(); const auto& [function, request] : requests) {
    CUmodule module = nullptr;
    check(driver().cuModuleLoadData(&module, binary++->data()), "loading a kernel");
    CUfunction found = nullptr;
    check(driver().cuModuleGetFunction(&found, module, request.entry_point.c_str()),
          "finding a kernel");
    *function = found;
  }
}

}  // namespace sinter::cuda
