#include <cstdio>

#include "calls/layer/cudnn.hpp"

namespace sinter::cuda {

bool Cudnn::is_available() {
  [[maybe_unused]] static const int said = std::fputs(
      "sinter: layers run more slowly without cuDNN: install it and build Sinter again\n", stderr);
  return false;
}

std::shared_ptr<const DnnRoutine> Cudnn::routine_for(const passes::Layer& /*layer*/,
                                                     bool /*fast_math*/) {
  return nullptr;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one moves from it.
void Cudnn::run(const DnnRoutine& /*routine*/, std::vector<void*> /*arrays*/, void* /*workspace*/) {
}

}  // namespace sinter::cuda
