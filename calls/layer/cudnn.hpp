#pragma once

#include <deque>
#include <functional>

#include "backend/cuda/driver/queue.hpp"
#include "calls/layer/layer_step.hpp"

struct cudnnContext;

namespace sinter::cuda {

/// How cuDNN computes one layer.
struct DnnRoutine {
  std::int64_t workspace_bytes = 0;
  /// Takes the operands and then the results.
  std::function<void(std::vector<void*> arrays, void* workspace)> run;
};

/// Layers on one GPU. cuDNN is loaded when it is first asked about.
class Cudnn {
 public:
  explicit Cudnn(Queue& queue) : queue_(queue) {}

  /// Whether Sinter was built with cuDNN and finds it now.
  static bool is_available();

  /// Null if cuDNN has none that repeats its results and keeps the dtype's precision.
  std::shared_ptr<const DnnRoutine> routine_for(const passes::Layer& layer, bool fast_math);

  /// Starts a routine, during a turn of the queue.
  void run(const DnnRoutine& routine, std::vector<void*> arrays, void* workspace);

 private:
  struct Known {
    passes::Layer layer;
    bool fast_math;
    std::shared_ptr<const DnnRoutine> routine;
  };

  Queue& queue_;
  cudnnContext* handle_ = nullptr;
  std::deque<Known> known_;  // The newest first.
};

}  // namespace sinter::cuda
