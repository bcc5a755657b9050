#include "backend/cuda/runtime/graphs.hpp"

#include "backend/cuda/runtime/condition.hpp"

namespace sinter::cuda {
namespace {

using Condition = CUgraphConditionalHandle;

std::shared_ptr<CUgraph_st> make_graph() {
  CUgraph graph = nullptr;
  check(driver().cuGraphCreate(&graph, 0), "making a CUDA graph");
  return {graph, [](CUgraph any) { report(driver().cuGraphDestroy(any), "destroying a graph"); }};
}

std::shared_ptr<CUgraphExec_st> instantiate(CUgraph graph) {
  CUgraphExec made = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&made, graph, 0), "instantiating a CUDA graph");
  return {made,
          [](CUgraphExec any) { report(driver().cuGraphExecDestroy(any), "destroying a graph"); }};
}

void launch_graph(CUgraphExec instance, const Queue& queue) {
  check(driver().cuGraphLaunch(instance, queue.stream()), "launching a CUDA graph");
}

Condition make_condition(CUgraph graph, const Queue& queue) {
  Condition condition = 0;
  check(driver().cuGraphConditionalHandleCreate(&condition, graph, queue.context(), 0, 0),
        "making a CUDA graph's condition");
  return condition;
}

// Adds a node after all that the graph has, and returns its empty body.
CUgraph add_conditional(CUgraph graph, CUgraphConditionalNodeType type, Condition condition,
                        const Queue& queue) {
  std::size_t count = 0;
  check(driver().cuGraphGetNodes(graph, nullptr, &count), "reading a CUDA graph");
  std::vector<CUgraphNode> earlier(count);
  check(driver().cuGraphGetNodes(graph, earlier.data(), &count), "reading a CUDA graph");
  CUgraphNodeParams parameters{};
  parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  parameters.conditional = {condition, type, 1, nullptr, queue.context()};
  CUgraphNode node = nullptr;
  check(driver().cuGraphAddNode(&node, graph, earlier.data(), nullptr, count, &parameters),
        "adding to a CUDA graph");
  return parameters.conditional.phGraph_out[0];
}

}  // namespace

Graphs::Graph Graphs::record(const std::function<void()>& work) {
  const ContextScope scope(queue_.context());
  const auto graph = make_graph();
  auto patches = [&] {
    Queue::Capture capture(queue_, graph.get());
    work();
    capture.finish();
    return std::move(capture.patches);
  }();
  // An instance is patched through the nodes of its graph, which must then stay.
  auto kept = patches.empty() ? nullptr : graph;
  return [this, kept = std::move(kept), patches = std::move(patches),
          instance = instantiate(graph.get())](const backend::Bindings& memory) {
    const Queue::Turn turn(queue_);
    for (const auto& patch : patches) patch(instance.get(), memory);
    launch_graph(instance.get(), queue_);
  };
}

// A while node holds the round's first step, and each later one lies in an if node after the step
// before it. A test follows every step, so none is ever taken too many.
Graphs::WhileGraph Graphs::record_while(const Round& round) {
  const ContextScope scope(queue_.context());
  const auto whole = make_graph();
  const Condition again = make_condition(whole.get(), queue_);
  CUgraph body = whole.get();
  for (bool is_start = true;; is_start = false) {
    bool is_complete = false;
    Condition next = again;
    {
      Queue::Capture capture(queue_, body);
      if (!is_start) is_complete = round.step();
      if (!is_start && !is_complete) next = make_condition(body, queue_);
      const char* error =
          start_condition_test(round.condition(), steps_left_, again, next, queue_.stream());
      if (error) graph::fail<DeviceError>("testing a loop's condition failed: {}", error);
      capture.finish();
    }
    if (is_complete) break;
    body = add_conditional(body, is_start ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF, next,
                           queue_);
  }
  return [this, instance = instantiate(whole.get())](std::int64_t most) {
    const std::scoped_lock lock(steps_left_mutex_);
    auto* const place = reinterpret_cast<std::byte*>(steps_left_);
    std::int64_t left = most;
    device_.upload(place, std::as_bytes(std::span(&left, 1)));
    {
      const Queue::Turn turn(queue_);
      launch_graph(instance.get(), queue_);
    }
    device_.download(std::as_writable_bytes(std::span(&left, 1)), place);
    return most - left;
  };
}

}  // namespace sinter::cuda
