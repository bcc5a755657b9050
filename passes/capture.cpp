#include "passes/capture.hpp"

#include <unordered_map>

namespace sinter::passes {
namespace {

using graph::Node;
using graph::NodeRef;

class Capturer {
 public:
  Capture run(std::span<const NodeRef> outputs) {
    for (const NodeRef& output : outputs) result_.program.outputs.push_back(walk(output));
    mark_operation_ends();
    for (const long references : outside_references_) result_.held_outside.add(references > 0);
    return std::move(result_);
  }

 private:
  ValueId walk(const NodeRef& root) {
    struct Frame {
      const NodeRef* node;
      std::size_t next_operand = 0;
    };
    std::vector<Frame> stack;
    if (!ids_.contains(root.get())) stack.push_back({&root});
    while (!stack.empty()) {
      Frame& frame = stack.back();
      const std::vector<NodeRef>& operands = (*frame.node)->operands;
      if (frame.next_operand == operands.size()) {
        add(*frame.node);
        stack.pop_back();
      } else if (const NodeRef& operand = operands[frame.next_operand++];
                 !ids_.contains(operand.get())) {
        stack.push_back({&operand});
      }
    }
    return ids_.at(root.get());
  }

  void add(const NodeRef& node) {
    Value value{node->recipe, node->dtype, node->shape, {}, node->operation_name};
    value.operands.reserve(node->operands.size());
    for (const NodeRef& operand : node->operands) {
      const ValueId id = ids_.at(operand.get());
      value.operands.push_back(id);
      --outside_references_[id];
      result_.program.values[id].ends_operation |= operand->operation != node->operation;
    }
    if (is<graph::Stored>(node->recipe)) value.input = input_for(node->buffer);
    ids_.emplace(node.get(), result_.program.values.add(std::move(value)));
    result_.nodes.add(node.get());
    outside_references_.add(node.use_count());
  }

  InputId input_for(const graph::BufferRef& buffer) {
    const auto [entry, is_new] = inputs_.try_emplace(buffer.get());
    if (is_new) {
      entry->second = result_.program.inputs.add({.bytes = buffer ? buffer->bytes : 0});
      result_.buffers.add(&buffer);
    }
    return entry->second;
  }

  // An operation that ends in a view has done its work by the value under that view.
  void mark_operation_ends() {
    auto& values = result_.program.values;
    for (const ValueId output : result_.program.outputs) values[output].ends_operation = true;
    for (const ValueId id : values.ids_backwards()) {
      if (values[id].ends_operation && graph::is_view(values[id].recipe)) {
        values[values[id].operands[0]].ends_operation = true;
      }
    }
  }

  Capture result_;
  PerValue<long> outside_references_;
  std::unordered_map<const Node*, ValueId> ids_;
  std::unordered_map<const graph::Buffer*, InputId> inputs_;
};

}  // namespace

Capture capture(std::span<const NodeRef> outputs) { return Capturer().run(outputs); }

}  // namespace sinter::passes
