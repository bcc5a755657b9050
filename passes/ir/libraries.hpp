#pragma once

#include "calls/gemm/step.hpp"
#include "calls/layer/layer_step.hpp"

namespace sinter::passes {

/// What planning asks of a GPU's cuBLAS and cuDNN. Each is loaded when it is first asked about.
class Libraries {
 public:
  Libraries() = default;
  Libraries(const Libraries&) = delete;
  Libraries& operator=(const Libraries&) = delete;
  virtual ~Libraries() = default;

  virtual bool has_cudnn() = 0;

  /// The bytes of scratch memory that a call needs; nothing if its library declines it.
  virtual std::optional<std::int64_t> workspace_for(const GemmStep& gemm, bool fast_math) = 0;
  virtual std::optional<std::int64_t> workspace_for(const Layer& layer, bool fast_math) = 0;
};

}  // namespace sinter::passes
