#include "backend/runtime/executable.hpp"

#include <algorithm>
#include <cmath>

#include "backend/runtime/counters.hpp"
#include "backend/runtime/streams.hpp"

namespace sinter::backend {
namespace {

// Each step's bytes, in proportion to the part of its points that are not padding.
std::int64_t unpadded_bytes(const Bindings& memory) {
  double all = 0;
  for (const passes::Step& step : memory.plan.steps) {
    auto bytes = static_cast<double>(step.bytes_read + step.bytes_written);
    if (const auto* work = std::get_if<passes::KernelStep>(&step.work)) {
      for (std::size_t axis = 0; const graph::SymInt length : work->kernel.lengths)
        bytes *= static_cast<double>(memory.value_of(length)) /
                 static_cast<double>(work->kernel.extents[axis++]);
    }
    all += bytes;
  }
  return std::llround(all);
}

bool overwrites_own_memory(const passes::Plan& plan) {
  return std::ranges::any_of(overwritten_inputs(plan), [&](passes::InputId input) {
    return plan.program.inputs[input].owner == graph::Owner::sinter;
  });
}

}  // namespace

Executable::Executable(passes::Plan plan, std::unique_ptr<const graph::Guards> guards,
                       Device device, Backend& backend)
    : guards_(std::move(guards)),
      plan_(std::move(plan)),
      device_(device),
      backend_(backend),
      checks_indices_(has(plan_.program, graph::is<graph::CheckIndex>)),
      touches_callers_memory_(touches_callers_memory(plan_)),
      overwrites_inputs_(overwrites_own_memory(plan_)),
      launches_(std::ssize(launches(plan_))),
      bytes_moved_(total(plan_.steps, &passes::Step::bytes_read) +
                   total(plan_.steps, &passes::Step::bytes_written)),
      command_(backend.prepare(plan_, launches(plan_))) {
  for (const passes::Slot& slot : plan_.slots) {
    if (!slot.input) allocations_.push_back(slot.bytes);
  }
}

Run::Run(const Executable& executable, std::span<graph::Buffer* const> inputs,
         const graph::Variables& variables)
    : executable_(executable),
      memory_{executable.plan_, variables,
              passes::Table<passes::SlotId, graph::Buffer*>(executable.plan_.slots.size())} {
  memory_.is_as_planned = executable.guards_ && executable.guards_->has_offsets(variables.offsets);
  const auto stream = callers_stream_if(executable.touches_callers_memory_, executable.device_);
  if (executable.checks_indices_)
    memory_.checks = make_checks(executable.plan_, executable.backend_);
  allocated_ = executable.backend_.memory().allocate(executable.allocations_);
  std::ranges::copy(inputs, memory_.slots.begin());
  std::ranges::transform(allocated_, memory_.slots.end() - std::ssize(allocated_),
                         &graph::BufferRef::get);
}

Run::Run(Run&& failed, const graph::Variables& variables)
    : executable_(failed.executable_),
      memory_{executable_.plan_, variables, std::move(failed.memory_.slots),
              std::move(failed.memory_.checks), failed.memory_.progress},
      allocated_(std::move(failed.allocated_)),
      has_launched_all_(failed.has_launched_all_) {}

void Run::start() {
  const auto stream = callers_stream_if(executable_.touches_callers_memory_, executable_.device_);
  if (!has_launched_all_) {
    executable_.command_(memory_);
    counters.count_steps(executable_.launches_, memory_.plan.program.lengths.empty()
                                                    ? executable_.bytes_moved_
                                                    : unpadded_bytes(memory_));
    has_launched_all_ = true;
  }
  const auto inputs = memory_.slots | std::views::take(memory_.slots.size() - allocated_.size());
  const auto rests_on_checks = [](const graph::Buffer* input) { return input && input->checks; };
  if (executable_.checks_indices_ || std::ranges::any_of(inputs, rests_on_checks))
    inherit_checks(memory_, executable_.backend_);
}

bool Run::has_spent_inputs() const {
  return executable_.overwrites_inputs_ &&
         (has_launched_all_ || memory_.progress.parts + memory_.progress.kernels > 0);
}

Run::Output Run::take(std::size_t output) {
  const auto& [base, layout] = executable_.plan_.outputs[output];
  const passes::SlotId slot = executable_.plan_.slot_of[base];
  const std::size_t inputs = memory_.slots.size() - allocated_.size();
  // Handing over the run's own reference spares an atomic write.
  graph::BufferRef buffer = passes::number(slot) < inputs
                                ? nullptr
                                : std::move(allocated_[passes::number(slot) - inputs]);
  return {buffer ? std::move(buffer) : share(memory_.slots[slot]), memory_.value_of(layout.offset),
          layout.strides};
}

}  // namespace sinter::backend
