#include <sinter/interop.hpp>

#include "backend/api/devices.hpp"
#include "backend/runtime/streams.hpp"

namespace sinter {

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
