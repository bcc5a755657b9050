#include "tests/support/rescheduled_gpu.hpp"

#include <map>

#include "backend/install.hpp"

namespace sinter::testing {
namespace {

class RescheduledGpu final : public backend::Backend {
 public:
  explicit RescheduledGpu(Backend& gpu) : gpu_(gpu), hardware_(gpu.hardware()) {
    hardware_.multiprocessors = 2;
  }

  std::string name() const override { return gpu_.name(); }
  const passes::Hardware& hardware() const override { return hardware_; }
  graph::BufferRef allocate(std::int64_t bytes) override { return gpu_.allocate(bytes); }
  void* allocate_shared(std::size_t bytes) override { return gpu_.allocate_shared(bytes); }
  void synchronize() override { gpu_.synchronize(); }

  void upload(std::byte* destination, std::span<const std::byte> source) override {
    gpu_.upload(destination, source);
  }
  void download(std::span<std::byte> destination, const std::byte* source) override {
    gpu_.download(destination, source);
  }
  void list_positions(std::int64_t* positions, std::span<const bool> flags) override {
    gpu_.list_positions(positions, flags);
  }

  // A cached plan outlasts a rescheduler, so the choice waits for the launch.
  backend::Launch prepare(const passes::Step& step, const Options& options) override {
    return [this, &step, options](const backend::Bindings& memory) { run(step, options, memory); };
  }

 private:
  void run(passes::Step step, const Options& options, backend::Bindings memory) {
    if (auto* work = std::get_if<passes::KernelStep>(&step.work); work && rescheduler()) {
      auto& schedule = std::get<passes::GpuSchedule>(work->schedule);
      schedule = rescheduler()(work->kernel, schedule, hardware_);
      step.workspace_bytes = workspace_of(work->kernel, schedule).bytes;
      if (step.workspace_bytes > 0)
        step.workspace = memory.slots.add(allocate(step.workspace_bytes));
    }
    gpu_.prepare(step, options)(memory);
  }

  Backend& gpu_;
  passes::Hardware hardware_;
};

}  // namespace

Device rescheduled_gpu(Device gpu) {
  static std::map<int, Device> installed;
  if (!installed.contains(gpu.index())) {
    installed.emplace(
        gpu.index(),
        backend::install_gpu(std::make_unique<RescheduledGpu>(backend::backend_for(gpu))));
  }
  return installed.at(gpu.index());
}

Rescheduler& rescheduler() {
  static Rescheduler current;
  return current;
}

}  // namespace sinter::testing
