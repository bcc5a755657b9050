#include "backend/runtime/prepared_plan.hpp"

#include <algorithm>

#include "backend/api/dump.hpp"
#include "backend/api/foreign_memory.hpp"
#include "backend/runtime/counters.hpp"

namespace sinter::backend {
namespace {

using graph::Walk;
using passes::number;

}  // namespace

InterruptedRun::InterruptedRun(std::shared_ptr<const PreparedPlan> of, const Bindings& so_far)
    : plan(std::move(of)),
      variables(so_far.variables),
      memory{so_far.plan, variables, so_far.slots, so_far.checks, so_far.progress} {
  for (graph::Buffer* buffer : memory.slots) slots.push_back(buffer ? share(buffer) : nullptr);
}

// Backwards, since a later result may be all that holds an earlier.
bool InterruptedRun::is_wanted() {
  for (graph::NodeRef& result : results | std::views::reverse) {
    if (result && result->references.value() == 1) result = nullptr;
  }
  return std::ranges::any_of(results, &graph::NodeRef::get);
}

PreparedPlan::PreparedPlan(const Walk& walk, const Options& options, passes::Memory memory,
                           Device device, bool to_reuse)
    : device_(device), backend_(backend_for(device)) {
  passes::Capture captured = passes::capture(walk, to_reuse ? &guards_ : nullptr);
  survivors_ = settle_ownership(captured, memory);
  std::vector<passes::ValueId> outputs = captured.program.outputs;
  plan_ = make_plan_and_dump(walk, std::move(captured.program), options, backend_.hardware());
  ++counters.plan_misses;
  outputs.insert(outputs.end(), plan_.program.kept.begin(), plan_.program.kept.end());

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [base, layout] = plan_.outputs[i];
    results_.push_back({captured.nodes[outputs[i]]->place, plan_.slot_of[base], layout});
  }
  std::ranges::sort(results_, {}, &Result::place);
  for (const passes::Slot& slot : plan_.slots) {
    if (!slot.input) allocations_.push_back(slot.bytes);
  }
  checks_indices_ = has(plan_.program, graph::is<graph::CheckIndex>);
  touches_callers_memory_ = touches_callers_memory(plan_);
  overwrites_inputs_ = std::ranges::any_of(overwritten_inputs(plan_), [&](passes::InputId input) {
    return plan_.program.inputs[input].owner == graph::Owner::sinter;
  });
  launches_ = std::ranges::count(plan_.steps, false, &passes::Step::joins_previous);
  bytes_moved_ = total(plan_.steps, &passes::Step::bytes_read) +
                 total(plan_.steps, &passes::Step::bytes_written);
  launch_ = backend_.prepare(plan_, launches(plan_));
}

void PreparedPlan::run(const Walk& walk, const graph::Variables& variables,
                       std::list<InterruptedRun>& interrupted) const {
  const auto stream = callers_stream_if(touches_callers_memory_, device_);
  Bindings memory{plan_, variables,
                  passes::Table<passes::SlotId, graph::Buffer*>(plan_.slots.size())};
  if (checks_indices_) memory.checks = make_checks(plan_, backend_);
  std::ranges::transform(walk.inputs(), memory.slots.begin(), &Walk::Input::buffer);
  std::vector<graph::BufferRef> allocated = backend_.memory().allocate(allocations_);
  std::ranges::transform(allocated, memory.slots.end() - std::ssize(allocated),
                         &graph::BufferRef::get);

  const std::span visits = walk.visits();
  const auto node_of = [&](std::size_t result) { return visits[results_[result].place].node; };
  try {
    launch_(memory);
  } catch (...) {
    if (overwrites_inputs_ && memory.progress.parts + memory.progress.kernels > 0) {
      InterruptedRun& run = interrupted.emplace_back(shared_from_this(), memory);
      for (std::size_t i = 0; i < results_.size(); ++i) run.results.push_back(share(node_of(i)));
    }
    throw;
  }
  for (const auto [place, generation] : survivors_) visits[place].node->generation = generation;
  settle(memory, allocated, node_of);
}

void PreparedPlan::finish(InterruptedRun& run) const {
  const auto stream = callers_stream_if(touches_callers_memory_, device_);
  launch_(run.memory);
  settle(run.memory, std::span(run.slots).last(allocations_.size()),
         [&](std::size_t result) { return run.results[result].get(); });
}

template <class NodeOf>
void PreparedPlan::settle(const Bindings& memory, std::span<graph::BufferRef> allocated,
                          NodeOf&& node_of) const {
  counters.count_steps(launches_, bytes_moved_);
  const std::size_t inputs = plan_.slots.size() - allocated.size();
  const auto rests_on_checks = [](const graph::Buffer* input) { return input && input->checks; };
  if (checks_indices_ ||
      std::ranges::any_of(memory.slots | std::views::take(inputs), rests_on_checks))
    inherit_checks(memory, backend_);

  for (std::size_t i = 0; const auto& [place, slot, layout] : results_) {
    graph::Node* node = node_of(i++);
    if (!node) continue;
    graph::BufferRef buffer =
        number(slot) < inputs ? nullptr : std::move(allocated[number(slot) - inputs]);
    node->settle(buffer ? std::move(buffer) : share(memory.slots[slot]),
                 memory.value_of(layout.offset), layout.strides);
  }
  // A result may have taken over an input of another's, so this waits until all have their buffers.
  // It frees only nodes of earlier places.
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (graph::Node* node = node_of(i)) node->operands.clear();
  }
}

}  // namespace sinter::backend
