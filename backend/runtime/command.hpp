#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backend/runtime/bindings.hpp"

namespace sinter::backend {

/// Starts prepared work. It may refer to its plan, and so must not outlive that.
using Command = std::function<void(const Bindings&)>;

/// Starts each in turn. If one throws, a call with the same bindings goes on from that one.
Command in_sequence(std::vector<Command> parts);

/// Shows a profiler such as Nsight what this thread is doing, as an NVTX range.
class TraceRange {
 public:
  explicit TraceRange(const std::string& name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

/// `command` inside a range.
Command traced(std::string name, Command command);

}  // namespace sinter::backend
