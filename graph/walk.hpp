#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/node.hpp"

namespace sinter::graph {

/// The nodes that some arrays depend on, and who else refers to them. It marks each node and buffer
/// with its place, so their device's lock must be held while it is made, and while places are read.
class Walk {
 public:
  struct Visit {
    Node* node;
    std::uint32_t outside_references;  ///< From anything but the nodes here.
    bool ends_operation = false;       ///< Another call of a public function uses it.
    bool is_output = false;
  };

  Walk() = default;
  explicit Walk(std::span<const Array> outputs);

  /// Adds an output, and what it depends on.
  void add(Node& output);
  /// Adds the pending results of the calls here that are alive, but that no output depends on.
  void add_siblings();
  /// Lets go of those, which nothing else here keeps alive.
  void forget_siblings() { siblings_.clear(); }
  /// Starts again, keeping the memory.
  void clear();

  /// Whether the node is among the visits, provided that no other walk has been since.
  bool reaches(const Node& node) const { return node.walk == serial_; }

  /// Operands come before their users.
  std::span<const Visit> visits() const { return visits_; }
  /// The distinct buffers of the evaluated nodes.
  std::span<Buffer* const> inputs() const { return inputs_; }
  /// References to them, which keep them from being freed or donated.
  std::vector<BufferRef> hold_inputs() const;
  /// Whether anything but the nodes here refers to one of them.
  bool is_shared(const Buffer& input) const { return outside_references_[input.place] > 0; }
  /// The places of the distinct outputs.
  std::span<const std::uint32_t> outputs() const { return outputs_; }

  /// By their places, the nodes at `places` and all that they depend on. It does not look behind
  /// those that `is_end` marks, which may be empty.
  std::vector<bool> needed_by(std::span<const std::uint32_t> places,
                              const std::vector<bool>& is_end = {}) const;

 private:
  // A walk takes many serial numbers at once, so that starting again costs no atomic write.
  static constexpr std::uint64_t serials_reserved = 1 << 10;
  static std::uint64_t reserve_serials();

  void visit(Node& node);

  std::uint64_t serial_ = reserve_serials();
  std::vector<Visit> visits_;
  std::vector<Buffer*> inputs_;
  std::vector<std::uint32_t> outside_references_;  // To each of those.
  std::vector<std::uint32_t> outputs_;
  bool meets_siblings_ = false;
  std::vector<NodeRef> siblings_;
};

}  // namespace sinter::graph
