#include "backend/cuda/runtime/branches.hpp"

#include <algorithm>
#include <set>

#include <sinter/error.hpp>

#include "passes/plan/overlap.hpp"

namespace sinter::cuda {

void Branches::enter(std::size_t launch) {
  if (awaited_.empty()) awaited_ = launches_to_await(plan_, launches_, are_exclusive_);
  if (launch == 0) ends_.clear();
  if (ends_.size() != launch) throw DeviceError("a launch has put nothing in its graph");
  ends_.push_back(queue_.capture().last_nodes());
  std::set<CUgraphNode> before;
  for (const std::size_t earlier : awaited_[launch])
    before.insert(ends_[earlier + 1].begin(), ends_[earlier + 1].end());
  queue_.capture().continue_after(awaited_[launch].empty() ? ends_[0]
                                                           : Nodes(before.begin(), before.end()));
}

void Branches::join() {
  if (ends_.size() != launches_.size()) throw DeviceError("a launch has put nothing in its graph");
  ends_.push_back(queue_.capture().last_nodes());
  for (const std::vector<std::size_t>& earlier : awaited_) {
    for (const std::size_t launch : earlier) ends_[launch + 1].clear();
  }
  std::set<CUgraphNode> leaves;
  for (const Nodes& nodes : std::span(ends_).subspan(1)) leaves.insert(nodes.begin(), nodes.end());
  queue_.capture().continue_after({leaves.begin(), leaves.end()});
}

}  // namespace sinter::cuda
