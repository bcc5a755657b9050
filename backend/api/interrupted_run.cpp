#include "backend/api/interrupted_run.hpp"

#include <algorithm>
#include <ranges>

#include "backend/api/settle.hpp"
#include "graph/ordered.hpp"

namespace sinter::backend {

InterruptedRun::InterruptedRun(std::shared_ptr<const PreparedPlan> of, const graph::Walk& walk,
                               graph::Variables given, Run&& failed)
    : plan(std::move(of)),
      variables(std::move(given)),
      inputs(walk.hold_inputs()),
      run(std::move(failed), variables) {
  for (const auto [place, output, donor] : plan->results)
    results.push_back(share(walk.visits()[place].node));
}

// Backwards, since a later result may be all that holds an earlier.
bool InterruptedRun::is_wanted() {
  for (graph::NodeRef& result : results | std::views::reverse) {
    if (result && result->references.value() == 1) result = nullptr;
  }
  return std::ranges::any_of(results, &graph::NodeRef::get);
}

void InterruptedRun::hand_on_tokens() {
  if (!run.has_stopped_after_ordered_calls()) return;
  run.hand_on_checks();
  std::vector<graph::NodeRef> tokens(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i] && graph::is_token(*results[i])) std::swap(tokens[i], results[i]);
  }
  settle(*plan, run, {}, [&](std::size_t i) { return tokens[i].get(); });
  // The run still refers to their memory.
  for (const graph::NodeRef& token : tokens) {
    if (token) inputs.push_back(token->buffer);
  }
}

bool InterruptedRun::is_reached_by(const graph::Walk& walk) const {
  return std::ranges::any_of(
      results, [&](const graph::NodeRef& node) { return node && walk.reaches(*node); });
}

bool InterruptedRun::only_precedes(const graph::Walk& walk) const {
  std::vector<bool> is_result(walk.visits().size());
  for (const graph::NodeRef& node : results) {
    if (node && walk.reaches(*node)) is_result[node->place] = true;
  }
  const std::vector<bool> is_needed = walk.needed_by(walk.outputs(), is_result);
  return std::ranges::none_of(walk.visits(), [&](const graph::Walk::Visit& visit) {
    const graph::Node& node = *visit.node;
    return is_needed[node.place] && is_result[node.place] && !graph::is_token(node);
  });
}

}  // namespace sinter::backend
