// Which stream a thread's work goes to.
#pragma once

#include <optional>

#include <sinter/device.hpp>

struct CUstream_st;

namespace sinter::backend {

/// While it lives, this thread's work on a GPU goes to a stream of the caller's.
class StreamChoice {
 public:
  StreamChoice(Device device, CUstream_st* stream);
  /// The stream that orders the caller's memory: the one already chosen, or else CUDA's default.
  explicit StreamChoice(Device device) : StreamChoice(device, current(device).value_or(nullptr)) {}
  ~StreamChoice();
  StreamChoice(const StreamChoice&) = delete;
  StreamChoice& operator=(const StreamChoice&) = delete;

  /// This thread's innermost choice for the device. Without one, work goes to Sinter's own stream.
  static std::optional<CUstream_st*> current(Device device);

 private:
  Device device_;
  CUstream_st* stream_;
  StreamChoice* outer_;
};

/// Work that `touches` the caller's memory goes to the caller's stream, for as long as this lives.
inline std::optional<StreamChoice> callers_stream_if(bool touches, Device device) {
  if (!touches) return std::nullopt;
  return std::optional<StreamChoice>(std::in_place, device);
}

}  // namespace sinter::backend
