#pragma once

#include <optional>

namespace sinter::backend {

/// While it lives, each evaluation on this thread is fused, or not, whatever its options say.
class ForcedFusion {
 public:
  explicit ForcedFusion(bool fuse);
  ~ForcedFusion();
  ForcedFusion(const ForcedFusion&) = delete;
  ForcedFusion& operator=(const ForcedFusion&) = delete;

 private:
  std::optional<bool> outer_;
};

}  // namespace sinter::backend
