#include <algorithm>
#include <unordered_set>

#include <sinter/eval.hpp>

#include "backend/backend.hpp"
#include "backend/counters.hpp"
#include "backend/pending.hpp"
#include "backend/plan_cache.hpp"
#include "graph/operation.hpp"
#include "passes/ownership.hpp"

namespace sinter {
namespace backend {
namespace {

using graph::NodeRef;

Bindings allocate(const passes::Plan& plan, const passes::Capture& captured, Backend& device) {
  Bindings memory{plan, {}, make_checks(plan, device)};
  for (const passes::Slot& slot : plan.slots) {
    memory.slots.add(slot.input ? *captured.buffers[*slot.input] : device.allocate(slot.bytes));
  }
  return memory;
}

void evaluate(const std::vector<NodeRef>& nodes, const Options& options) {
  Backend& device = backend_for(nodes[0]->device);
  passes::Capture captured = passes::capture(nodes);
  passes::settle_ownership(captured);
  const std::vector<passes::ValueId> outputs = captured.program.outputs;
  // All that is likely to fail comes before the first launch, which may overwrite an input.
  const auto prepared = prepare_plan(std::move(captured.program), options, device);
  const auto& [plan, launches] = *prepared;
  const Bindings memory = allocate(plan, captured, device);
  for (const Launch& launch : launches) {
    launch(memory);
    ++counters.launches;
  }

  inherit_checks(memory, device);
  for (graph::Node* node : captured.nodes) node->computed_before = true;
  // Settling one output can release another, so none lets go of its operands until all are done.
  std::vector<std::vector<NodeRef>> released;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    graph::Node& node = *captured.nodes[outputs[i]];
    released.push_back(std::move(node.operands));
    node.settle(memory.buffer(plan.outputs[i].base), plan.outputs[i].layout);
  }
}

}  // namespace

std::mutex& evaluation_lock() {
  static auto* const lock = new std::mutex;
  return *lock;
}

std::vector<std::vector<NodeRef>> pending_by_device(std::span<const Array> arrays) {
  std::vector<std::vector<NodeRef>> lists;
  std::unordered_set<const graph::Node*> seen;
  for (const Array& array : arrays) {
    const NodeRef& node = graph::Access::node(array);
    if (node->evaluated || !seen.insert(node.get()).second) continue;
    const auto list =
        std::ranges::find(lists, node->device, [](const auto& nodes) { return nodes[0]->device; });
    (list != lists.end() ? *list : lists.emplace_back()).push_back(node);
  }
  return lists;
}

}  // namespace backend

void eval(const std::vector<Array>& arrays, const Options& options) {
  const graph::Operation operation("eval");
  const std::scoped_lock lock(backend::evaluation_lock());
  for (const auto& nodes : backend::pending_by_device(arrays)) backend::evaluate(nodes, options);
}

void eval(const Array& array, const Options& options) {
  if (!array.is_evaluated()) eval(std::vector{array}, options);
}

}  // namespace sinter
