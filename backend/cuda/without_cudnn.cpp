#include "backend/cuda/cudnn.hpp"

namespace sinter::cuda {

bool Cudnn::is_available() { return false; }

std::shared_ptr<const DnnRoutine> Cudnn::routine_for(const passes::Layer& /*layer*/,
                                                     bool /*fast_math*/) {
  return nullptr;
}

void Cudnn::run(const DnnRoutine& /*routine*/, std::vector<void*> /*arrays*/, void* /*workspace*/) {}

}  // namespace sinter::cuda
