#include "backend/api/devices.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>

#include <sinter/eval.hpp>

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cuda/runtime/cuda_backend.hpp"
#include "backend/host/counters.hpp"
#include "backend/host/forks.hpp"
#include "backend/host/interrupts.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter {
namespace {

// Never destroyed, because a global array gives its memory back after statics are gone.
struct Registry {
  std::mutex& mutex = backend::mutex_for(backend::Lock::devices);
  std::map<int, std::unique_ptr<backend::Backend>> gpus;
  std::atomic<bool> default_chosen = false;
  std::atomic<Device> default_device = Device::cpu();
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

thread_local constinit std::optional<Device> scoped_default;

void require_usable(Device device, std::string_view asker) {
  if (device.is_cpu()) return;
  const cuda::Survey& found = cuda::survey();
  if (found.gpus.empty()) {
    throw DeviceError(fmt::format("{} asks for {}, but no GPU is usable: {}, or use the CPU", asker,
                                  device, found.problem));
  }
  if (std::ranges::binary_search(found.gpus, device.index())) return;
  throw DeviceError(fmt::format("{} asks for {}, but the last usable GPU here is cuda:{}{}{}",
                                asker, device, found.gpus.back(),
                                found.problem.empty() ? "" : ", and ", found.problem));
}

Device parse_device(std::string_view text) {
  if (const std::optional device = Device::named(text)) return *device;
  throw DeviceError(fmt::format("SINTER_DEVICE is \"{}\", but must be cpu, cuda or cuda:N", text));
}

Device initial_default() {
  if (const char* setting = std::getenv("SINTER_DEVICE"); setting && *setting != '\0') {
    const Device device = parse_device(setting);
    require_usable(device, "SINTER_DEVICE");
    return device;
  }
  const cuda::Survey& found = cuda::survey();
  if (!found.gpus.empty()) return Device::cuda(found.gpus.front());
  if (found.driver_present) {
    fmt::print(stderr, "sinter: using the CPU because {}; set SINTER_DEVICE=cpu to silence this\n",
               found.problem);
  }
  return Device::cpu();
}

}  // namespace

backend::Backend& backend::backend_for(Device device) {
  if (device.is_cpu()) {
    static Backend* const host = cpu::make_backend().release();
    return *host;
  }
  const std::scoped_lock lock(registry().mutex);
  auto& gpus = registry().gpus;
  if (!gpus.contains(device.index())) {
    require_usable(device, graph::ApiScope::name());
    gpus.emplace(device.index(), cuda::make_backend(device.index()));
  }
  return *gpus.at(device.index());
}

Device backend::install_gpu(std::unique_ptr<Backend> gpu) {
  const std::scoped_lock lock(registry().mutex);
  int index = 1000;  // Beyond the real GPUs of any machine.
  while (registry().gpus.contains(index)) ++index;
  registry().gpus.emplace(index, std::move(gpu));
  return Device::cuda(index);
}

std::string device_name(Device device) {
  const graph::ApiScope scope("device_name");
  return backend::backend_for(device).name();
}

std::vector<Device> devices() {
  std::vector<Device> all;
  all.reserve(cuda::survey().gpus.size() + 1);
  for (const int index : cuda::survey().gpus) all.push_back(Device::cuda(index));
  all.push_back(Device::cpu());
  return all;
}

Device default_device() {
  if (scoped_default) return *scoped_default;
  Registry& state = registry();
  if (!state.default_chosen) {
    const std::scoped_lock lock(state.mutex);
    if (!state.default_chosen) state.default_device = initial_default();
    state.default_chosen = true;
  }
  return state.default_device;
}

void set_default_device(Device device) {
  const std::scoped_lock lock(registry().mutex);
  if (!registry().gpus.contains(device.index())) require_usable(device, "set_default_device");
  registry().default_device = device;
  registry().default_chosen = true;
}

DeviceScope::DeviceScope(Device device) : outer_(scoped_default) {
  const graph::ApiScope scope("DeviceScope");
  backend::backend_for(device);
  scoped_default = device;
}

DeviceScope::~DeviceScope() { scoped_default = outer_; }

void synchronize() {
  const graph::ApiScope scope("synchronize");
  std::vector<backend::Backend*> started;
  {
    const std::scoped_lock lock(registry().mutex);
    started.reserve(registry().gpus.size());
    for (const auto& [index, gpu] : registry().gpus) started.push_back(gpu.get());
  }
  backend::counters.count_wait();
  for (backend::Backend* gpu : started) backend::wait_unless_interrupted(*gpu);
}

}  // namespace sinter
