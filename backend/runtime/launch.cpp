#include "backend/runtime/launch.hpp"

#ifdef SINTER_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include "backend/runtime/faults.hpp"

namespace sinter::backend {

Launch in_sequence(std::vector<Launch> parts) {
  return [parts = std::move(parts)](const Bindings& memory) {
    for (std::size_t& next = memory.progress.parts; next < parts.size(); ++next) {
      if (injected_status("launch") != 0) graph::fail<DeviceError>("a launch failed");
      parts[next](memory);
    }
    memory.progress = {};
  };
}

#ifdef SINTER_HAS_NVTX
TraceRange::TraceRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const std::string& /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

Launch traced(std::string name, Launch launch) {
  return [name = std::move(name), launch = std::move(launch)](const Bindings& memory) {
    const TraceRange range(name);
    launch(memory);
  };
}

}  // namespace sinter::backend
