// How nodes take the outputs of a run.
#pragma once

#include <mutex>

#include "backend/runtime/plan_cache.hpp"
#include "graph/siblings.hpp"
#include "graph/walk.hpp"

namespace sinter::backend {

/// Drops the results' operands. Those of one call mostly follow one another, and so can let go of
/// it together.
template <class NodeOf>
void clear_operands(std::size_t results, NodeOf&& node_of) {
  graph::NodeRef call;
  std::uint32_t spare = 0;
  const auto let_go = [&] {
    if (spare > 0) call->references.drop_spare(std::exchange(spare, 0));
  };
  for (std::size_t i = 0; i < results; ++i) {
    graph::Node* node = node_of(i);
    if (!node) continue;
    if (!node->has_siblings) {
      node->operands.clear();
    } else if (graph::Node* own = node->operands.take_only(); own == call.get()) {
      ++spare;
    } else {
      let_go();
      call = graph::NodeRef(own);
    }
  }
  let_go();
}

/// Gives each result its elements, unless `node_of` has no node for it. That frees earlier nodes.
/// `visits` may be empty, and otherwise has the donors.
template <class NodeOf>
void settle(const PreparedPlan& plan, Run& run, std::span<const graph::Walk::Visit> visits,
            NodeOf&& node_of) {
  std::unique_lock rings(graph::siblings_mutex(), std::defer_lock);
  for (std::size_t i = 0; i < plan.results.size(); ++i) {
    graph::Node* node = node_of(i);
    if (!node) continue;
    if (node->has_siblings) {
      if (!rings) rings.lock();
      leave_ring(*node);
    }
    const auto& [place, output, donor] = plan.results[i];
    auto [buffer, offset, strides] =
        run.take(output, donor && !visits.empty() ? &visits[*donor].node->buffer : nullptr);
    node->settle(std::move(buffer), offset, strides);
  }
  if (rings) rings.unlock();
  // A result may have taken over an input of another's, so this waits until all have their buffers.
  clear_operands(plan.results.size(), node_of);
}

}  // namespace sinter::backend
