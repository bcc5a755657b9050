#pragma once

#include "backend/cuda/driver/queue.hpp"
#include "backend/runtime/backend.hpp"
#include "backend/runtime/graph_recorder.hpp"

namespace sinter::cuda {

/// Makes CUDA graphs by capturing a stream, so they hold libraries' work as well as ours.
class Graphs final : public backend::GraphRecorder {
 public:
  /// `device` is the back end that owns it, and `word` is eight bytes of its memory.
  Graphs(Queue& queue, backend::Backend& device, void* word)
      : queue_(queue), device_(device), steps_left_(static_cast<std::int64_t*>(word)) {}

  Graph record(const std::function<void()>& work) override;
  WhileGraph record_while(const Round& round) override;

 private:
  Queue& queue_;
  backend::Backend& device_;
  std::int64_t* steps_left_;
  std::mutex steps_left_mutex_;
};

}  // namespace sinter::cuda
