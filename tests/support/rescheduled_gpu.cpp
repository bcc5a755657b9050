#include "tests/support/rescheduled_gpu.hpp"

#include <map>

#include "backend/api/devices.hpp"
#include "passes/schedule/choose_schedule.hpp"

namespace sinter::testing {
namespace {

class RescheduledGpu final : public backend::Backend {
 public:
  explicit RescheduledGpu(Backend& gpu) : gpu_(gpu), hardware_(gpu.hardware()) {
    hardware_.multiprocessors = 2;
  }

  std::string name() const override { return gpu_.name(); }
  const passes::Hardware& hardware() const override { return hardware_; }
  backend::BlockCache& memory() override { return gpu_.memory(); }
  void* allocate_shared(std::size_t bytes) override { return gpu_.allocate_shared(bytes); }
  void synchronize() override { gpu_.synchronize(); }

  void upload(std::byte* destination, std::span<const std::byte> source) override {
    gpu_.upload(destination, source);
  }
  void upload_pieces(std::span<std::byte> destination, const graph::Filler& fill) override {
    gpu_.upload_pieces(destination, fill);
  }
  void download(std::span<std::byte> destination, const std::byte* source) override {
    gpu_.download(destination, source);
  }
  void list_positions(std::int64_t* positions, std::span<const bool> flags) override {
    gpu_.list_positions(positions, flags);
  }

  // A cached plan outlasts a rescheduler, so the choice waits for the launch.
  backend::Command prepare(const passes::Plan& plan,
                           std::span<const passes::Launch> /*all*/) override {
    return [this, &plan](const backend::Bindings& memory) { run(plan, memory); };
  }

 private:
  void run(passes::Plan plan, backend::Bindings memory) {
    std::vector<graph::BufferRef> workspaces;
    for (passes::Step& step : plan.steps) {
      auto* work = std::get_if<passes::KernelStep>(&step.work);
      if (!work || !rescheduler()) continue;
      // The new schedule must suit this run's offsets.
      for (passes::Instruction& any : work->kernel.code)
        any.address.offset = memory.value_of(any.address.offset);
      auto& schedule = std::get<passes::GpuSchedule>(work->schedule);
      if (std::exchange(work->interior, std::nullopt))
        schedule = schedule_for_gpu(work->kernel, hardware_);
      schedule = rescheduler()(work->kernel, schedule, hardware_);
      step.joins_previous = step.follows_previous = false;
      step.workspace_bytes = workspace_of(work->kernel, schedule).bytes;
      if (step.workspace_bytes == 0) continue;
      workspaces.push_back(gpu_.memory().allocate(step.workspace_bytes));
      step.workspace = memory.slots.add(workspaces.back().get());
    }
    gpu_.prepare(plan, launches(plan))(memory);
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
