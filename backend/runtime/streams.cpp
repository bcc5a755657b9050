#include "backend/runtime/streams.hpp"

#include <utility>

#include <sinter/interop.hpp>

#include "backend/runtime/backend.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter {
namespace backend {
namespace {

thread_local constinit StreamChoice* innermost = nullptr;

}  // namespace

StreamChoice::StreamChoice(Device device, CUstream_st* stream)
    : device_(device), stream_(stream), outer_(std::exchange(innermost, this)) {}

// Scopes that are members of objects need not end in order.
StreamChoice::~StreamChoice() {
  StreamChoice** link = &innermost;
  while (*link && *link != this) link = &(*link)->outer_;
  if (*link) *link = outer_;
}

std::optional<CUstream_st*> StreamChoice::current(Device device) {
  for (const StreamChoice* choice = innermost; choice; choice = choice->outer_) {
    if (choice->device_ == device) return choice->stream_;
  }
  return std::nullopt;
}

}  // namespace backend

struct StreamScope::State {
  State(Device gpu, CUstream_st* stream) : device(gpu), choice(gpu, stream) {}

  Device device;
  backend::StreamChoice choice;
};

StreamScope::StreamScope(CUstream_st* stream, Device device) {
  const graph::ApiScope scope("StreamScope");
  if (device.is_cpu()) graph::fail<DeviceError>("the CPU has no streams; give the stream's GPU");
  state_ = std::make_unique<State>(device, stream);
  backend::backend_for(device).join_stream();
}

StreamScope::~StreamScope() {
  backend::ignoring_errors([&] { backend::backend_for(state_->device).join_stream(); });
}

}  // namespace sinter
