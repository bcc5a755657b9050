#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sinter/options.hpp>

#include "graph/guards.hpp"
#include "passes/capture/ownership.hpp"
#include "passes/ir/program.hpp"

namespace sinter::backend {

/// Where a key was padded, so that the next of its kind can be padded without a search.
struct PaddedWords {
  struct Length {
    std::int64_t least, capacity;  ///< Those that would be given that capacity.
    std::vector<std::size_t> places;
  };
  std::size_t words = 0;
  std::vector<Length> lengths = {};
};

/// All that planning can see of a graph: its structure, as words, and apart from that its numbers
/// and offsets, in the order in which `capture` meets them.
class PlanKey {
 public:
  /// Describes `walk` afresh, in the memory of the last description.
  void describe(const graph::Walk& walk, const Options& options, passes::Memory memory);

  /// A hash of the inputs and of the kinds of the nodes, which leaves out their extents.
  std::uint64_t outline() const;
  /// Describes the walk as it is with `lengths` padded, which become the last of the offsets.
  PaddedWords pad(const graph::Walk& walk, std::span<const std::int64_t> lengths);
  /// Pads the same words as in an earlier key, if they agree and fit. That is sound only for
  /// finding a plan, since the words may mean something else here.
  bool pad_like(const PaddedWords& earlier);

  const passes::Padding& padding() const { return padding_; }
  std::span<const std::uint64_t> structure() const { return {words_.data(), length_}; }
  const graph::Variables& variables() const { return variables_; }

 private:
  void append_padding();

  std::vector<std::uint64_t> words_;
  std::size_t length_ = 0;
  graph::Variables variables_;
  std::vector<std::uint64_t> call_key_;
  std::vector<std::size_t> headings_;  // Where the words of each node start.
  passes::Padding padding_;
};

/// Writes all of a program that no pass has seen, its offsets included, but not its numbers.
void write_key(const passes::Program& program, graph::KeyWriter& key);

}  // namespace sinter::backend
