#include "calls/solver/toolkit/round_trip.hpp"

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/solver/lapack.hpp"

namespace sinter::calls {

using cuda::device_pointer;
using cuda::driver;

backend::Command prepare_round_trip(const CallSite& site) {
  return [job = LapackJob(site), batch = SolverStep(site).batch,
          &queue = cuda::libraries_of(site.hardware).queue()](const backend::Bindings& memory) {
    if (queue.is_capturing()) throw DeviceError("a graph cannot hold the host's work");
    const std::vector on_gpu = job.arrays().starts(memory);
    std::vector<std::vector<std::byte>> copies;
    std::vector<std::byte*> on_host(on_gpu.size());
    for (std::size_t i = 0; i < on_gpu.size(); ++i)
      on_host[i] = copies.emplace_back(batch * job.arrays().step(i)).data();
    std::vector<std::byte> workspace(static_cast<std::size_t>(job.workspace_bytes()));

    cuda::check(driver().cuMemcpyDtoHAsync(on_host[0], device_pointer(on_gpu[0]), copies[0].size(),
                                           queue.stream()),
                "copying from the GPU");
    cuda::check(driver().cuStreamSynchronize(queue.stream()), "waiting for the GPU");
    job.run(on_host, workspace.data());
    // The driver has read ordinary memory by the time that it returns.
    for (std::size_t i = 1; i < on_gpu.size(); ++i) {
      if (copies[i].empty()) continue;
      cuda::check(driver().cuMemcpyHtoDAsync(device_pointer(on_gpu[i]), on_host[i],
                                             copies[i].size(), queue.stream()),
                  "copying to the GPU");
    }
  };
}

}  // namespace sinter::calls
