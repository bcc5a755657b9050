#pragma once

#include <cstdint>
#include <functional>

namespace sinter::backend {

struct Bindings;

/// Makes *graphs*: work with fixed addresses and arguments, which one launch starts again. While it
/// records, what this thread gives the device goes into the graph and does not start. It throws
/// `DeviceError` or `OutOfMemory` for work that it cannot record.
class GraphRecorder {
 public:
  /// If it was recorded for bindings that are patched, its generated kernels follow those given.
  using Graph = std::function<void(const Bindings&)>;
  /// Takes steps while the condition holds, but no more than `most`. Waits, and returns how many.
  using WhileGraph = std::function<std::int64_t(std::int64_t most)>;

  /// The steps of a loop, whose addresses come round again after a few.
  struct Round {
    std::function<const bool*()> condition;  ///< Where it now lies on the device.
    std::function<bool()>
        step;  ///< Gives the device a step. Returns whether the round is complete.
  };

  virtual Graph record(const std::function<void()>& work) = 0;
  virtual WhileGraph record_while(const Round& round) = 0;

 protected:
  ~GraphRecorder() = default;
};

}  // namespace sinter::backend
