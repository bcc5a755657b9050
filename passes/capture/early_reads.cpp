#include "passes/capture/early_reads.hpp"

#include <algorithm>
#include <bitset>

#include "passes/ir/alias.hpp"

namespace sinter::passes {
namespace {

// An input that writes change only a part of.
struct Target {
  std::int64_t spare_bytes;  // What storing its readers may cost before a copy is as cheap.
};

using Targets = std::bitset<64>;

class EarlyReads {
 public:
  explicit EarlyReads(const Capture& captured)
      : captured_(captured),
        program_(captured.program),
        is_output_(program_.values.size()),
        target_of_(program_.values.size()) {
    for (const ValueId output : program_.outputs) is_output_[output] = true;
    find_targets();
  }

  std::vector<ValueId> run() {
    if (targets_.empty()) return {};
    Targets wanted;
    for_each_reader(Targets().set(), [&](ValueId id, Targets read) {
      for (std::size_t target = 0; target < targets_.size(); ++target) {
        if (read[target]) targets_[target].spare_bytes -= program_.unpadded_bytes(id);
      }
    });
    for (std::size_t target = 0; target < targets_.size(); ++target)
      wanted[target] = targets_[target].spare_bytes >= 0;
    std::vector<ValueId> readers;
    for_each_reader(wanted, [&](ValueId id, Targets /*read*/) { readers.push_back(id); });
    return readers;
  }

 private:
  void find_targets() {
    PerValue<std::optional<ValueId>> origin(program_.values.size());
    for (const ValueId id : program_.values.ids()) {
      const Value& value = program_[id];
      if (is<graph::Stored>(value.primitive) && !captured_.shared_outside[value.input] &&
          program_.inputs[value.input].owner == graph::Owner::sinter) {
        origin[id] = id;
      }
      if (!graph::is_write(value.primitive) || !origin[value.operands[0]]) continue;
      origin[id] = origin[value.operands[0]];
      std::optional<std::size_t>& target = target_of_[*origin[id]];
      if (!target && targets_.size() < Targets().size()) {
        target = targets_.size();
        targets_.push_back({value.bytes() - 1});
      }
      if (target) targets_[*target].spare_bytes -= program_.unpadded_bytes(value.operands[1]);
    }
  }

  // Each array that outlives the evaluation, and reads some of `among` but through no other such.
  template <class Visit>
  void for_each_reader(Targets among, Visit&& visit) const {
    PerValue<Targets> reads(program_.values.size());
    for (const ValueId id : program_.values.ids()) {
      const Value& value = program_[id];
      if (target_of_[id]) reads[id] = among & Targets().set(*target_of_[id]);
      for (const ValueId operand : value.operands) reads[id] |= reads[operand];
      const bool is_held = is_output_[id] || captured_.held_outside[id];
      if (!is_held || reads[id].none() || has_results(value.primitive)) continue;
      if (!is_output_[id] || is_slice_of_target(id)) visit(id, reads[id]);
      reads[id].reset();
    }
  }

  bool is_slice_of_target(ValueId id) const {
    return graph::is_view(program_[id].primitive) &&
           target_of_[beneath_views(program_, id)].has_value();
  }

  const Capture& captured_;
  const Program& program_;
  PerValue<bool> is_output_;
  PerValue<std::optional<std::size_t>> target_of_;
  std::vector<Target> targets_;
};

}  // namespace

std::vector<ValueId> store_early_reads(Capture& captured) {
  Program& program = captured.program;
  std::vector<ValueId> copied;
  for (const ValueId id : EarlyReads(captured).run()) {
    const Value reader = program[id];
    if (!graph::is_view(reader.primitive)) {
      program.outputs.push_back(id);
      continue;
    }
    const ValueId copy = program.values.add(
        {graph::Map{graph::Op::copy}, reader.dtype, reader.shape, {id}, reader.operation, true});
    captured.nodes.add(captured.nodes[id]);
    captured.held_outside.add(true);
    const auto output = std::ranges::find(program.outputs, id);
    (output != program.outputs.end() ? *output : program.outputs.emplace_back()) = copy;
    copied.push_back(id);
  }
  return copied;
}

}  // namespace sinter::passes
