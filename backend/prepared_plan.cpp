#include "backend/prepared_plan.hpp"

#include <algorithm>

#include <sinter/error.hpp>

#include "backend/counters.hpp"
#include "passes/ownership.hpp"

namespace sinter::backend {
namespace {

using passes::number;
using passes::Walk;

// Loading a kernel or starting a library takes memory too, which idle blocks may be holding.
Launch prepare(const passes::Plan& plan, const Options& options, Backend& device) {
  try {
    return device.prepare(plan, options);
  } catch (const OutOfMemory&) {
    device.memory().release_idle();
    return device.prepare(plan, options);
  }
}

}  // namespace

PreparedPlan::PreparedPlan(const Walk& walk, const Options& options, Backend& device, bool to_reuse)
    : device_(device) {
  passes::Capture captured = capture(walk, to_reuse ? &assumptions_ : nullptr);
  for (const passes::ValueId id : settle_ownership(captured)) {
    survivors_.push_back(captured.nodes[id]->place);
  }
  const std::vector<passes::ValueId> outputs = captured.program.outputs;
  plan_ = make_plan(std::move(captured.program), options, device.hardware());
  ++counters.plan_misses;

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [base, layout] = plan_.outputs[i];
    results_.push_back({captured.nodes[outputs[i]]->place, plan_.slot_of[base], layout});
  }
  std::ranges::sort(results_, {}, &Result::place);
  for (const passes::Slot& slot : plan_.slots) {
    if (!slot.input) allocations_.push_back(slot.bytes);
  }
  checks_indices_ = has(plan_.program, graph::is<graph::CheckIndex>);
  launches_ = std::ranges::count(plan_.steps, false, &passes::Step::joins_previous);
  launch_ = prepare(plan_, options, device);
}

void PreparedPlan::run(const Walk& walk, const graph::Variables& variables) const {
  Bindings memory{plan_, variables,
                  passes::Table<passes::SlotId, graph::Buffer*>(plan_.slots.size())};
  if (checks_indices_) memory.checks = make_checks(plan_, device_);
  bool rests_on_checks = checks_indices_;
  std::ranges::transform(walk.inputs(), memory.slots.begin(), [&](const Walk::Input& input) {
    rests_on_checks = rests_on_checks || input.buffer->checks;
    return input.buffer;
  });
  std::vector<graph::BufferRef> allocated = device_.memory().allocate(allocations_);
  std::ranges::transform(allocated, memory.slots.end() - std::ssize(allocated),
                         &graph::BufferRef::get);

  launch_(memory);
  counters.launches += launches_;
  if (rests_on_checks) inherit_checks(memory, device_);
  settle(walk, memory, allocated);
}

void PreparedPlan::settle(const Walk& walk, const Bindings& memory,
                          std::span<graph::BufferRef> allocated) const {
  const std::span visits = walk.visits();
  for (const std::uint32_t place : survivors_) visits[place].node->computed_before = true;
  const std::size_t inputs = plan_.slots.size() - allocated.size();
  for (const auto& [place, slot, layout] : results_) {
    graph::BufferRef buffer =
        number(slot) < inputs ? nullptr : std::move(allocated[number(slot) - inputs]);
    visits[place].node->settle(buffer ? std::move(buffer) : share(memory.slots[slot]),
                               memory.value_of(layout.offset), layout.strides);
  }
  // A result may have taken over an input of another's, so this waits until all have their buffers.
  // It frees only nodes of earlier places.
  for (const Result& result : results_) visits[result.place].node->operands.clear();
}

}  // namespace sinter::backend
