#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sinter/options.hpp>

#include "graph/guards.hpp"
#include "passes/capture/ownership.hpp"

namespace sinter::backend {

/// All that planning can see of a graph: its structure, as words, and apart from that its numbers
/// and offsets, in the order in which `capture` meets them.
class PlanKey {
 public:
  /// Describes `walk` afresh, in the memory of the last description.
  void describe(const graph::Walk& walk, const Options& options, passes::Memory memory);

  std::span<const std::uint64_t> structure() const { return {words_.data(), length_}; }
  const graph::Variables& variables() const { return variables_; }

 private:
  std::vector<std::uint64_t> words_;
  std::size_t length_ = 0;
  graph::Variables variables_;
  std::vector<std::uint64_t> call_key_;
};

}  // namespace sinter::backend
