#include <algorithm>

#include "calls/batch_norm/call.hpp"
#include "calls/with_number.hpp"

namespace sinter::calls {
namespace {

using graph::Op;
using passes::PerValue;
using passes::Program;
using passes::Value;

class NeighbourFolder {
 public:
  NeighbourFolder(Program& program, const Options& options, const passes::Hardware& hardware)
      : program_(program), options_(options), hardware_(hardware), uses_(count_uses(program)) {}

  // The result of the call that now gives `end`, or else `end` itself.
  ValueId fold(ValueId end) {
    const DType dtype = program_[end].dtype;
    // cuDNN's ReLU turns infinity into the largest float32, which only a half type rounds back.
    if (!graph::is_half(dtype)) return end;
    const bool narrows = applies(program_[end], Op::cast);
    const ValueId top = narrows ? program_[end].operands[0] : end;
    const std::optional floor = with_number(program_, top, Op::maximum);
    if (!floor || (narrows && (uses_[top] != 1 || program_[top].dtype != float32))) return end;

    ValueId y = before_casts(floor->array, dtype);
    std::optional<ValueId> residual;
    if (applies(program_[y], Op::add) && uses_[y] == 1) {
      const ValueId a = before_casts(program_[y].operands[0], dtype);
      const ValueId b = before_casts(program_[y].operands[1], dtype);
      y = gives_only_this(a) && (a > b || !gives_only_this(b)) ? a : b;
      residual = y == a ? b : a;
    }
    if (!gives_only_this(y) || program_[y].dtype != dtype ||
        program_[y].shape != program_[end].shape || (residual && !can_add(*residual, y)) ||
        !matches(program_, floor->number, {graph::Literal()}))
      return end;
    return hand_over(program_[y].operands[0], residual) ? y : end;
  }

 private:
  // Skips the casts between `dtype` and its arithmetic that nothing else reads.
  ValueId before_casts(ValueId id, DType dtype) const {
    while (applies(program_[id], Op::cast) && uses_[id] == 1) {
      const DType from = program_[program_[id].operands[0]].dtype;
      if (from != dtype && from != graph::compute_dtype(dtype)) break;
      id = program_[id].operands[0];
    }
    return id;
  }

  // Whether it is the `y` of a batch-norm in training, and has one reader.
  bool gives_only_this(ValueId id) const {
    const auto* result = program_[id].as<graph::Result>();
    if (!result || result->index != 0 || uses_[id] != 1) return false;
    const auto* norm = graph::call_as<BatchNorm>(program_[program_[id].operands[0]].primitive);
    return norm && norm->pass == BatchNorm::Pass::training && !norm->rectifies;
  }

  // With the channels first, cuDNN adds more slowly than a kernel of its own does.
  bool can_add(ValueId residual, ValueId y) const {
    const Value &addend = program_[residual], &call = program_[program_[y].operands[0]];
    const std::optional where = try_alias(program_, residual);
    return graph::call_as<BatchNorm>(call.primitive)->inner(call.shape) == 1 &&
           (residual < program_[y].operands[0] || is<graph::Stored>(addend.primitive)) &&
           addend.dtype == call.dtype && addend.shape == call.shape && where &&
           passes::is_dense_and_aligned(*where, addend) &&
           !is<graph::Constant>(program_[where->base].primitive);
  }

  bool hand_over(ValueId id, std::optional<ValueId> residual) {
    Value call = program_[id];
    BatchNorm norm = *graph::call_as<BatchNorm>(call.primitive);
    norm.adds_residual = residual.has_value();
    norm.rectifies = true;
    std::get<graph::Invoke>(call.primitive).call = std::make_shared<BatchNorm>(norm);
    if (residual) call.operands.push_back(*residual);
    Verdict verdict = call.routing->routine->accept({program_, call, id, options_, hardware_});
    if (!std::holds_alternative<Needs>(verdict)) return false;
    call.routing = std::make_shared<passes::Routing>(
        passes::Routing{call.routing->routine, std::get<Needs>(std::move(verdict))});
    program_.values[id] = std::move(call);
    // Nobody may be given this as the normalisation alone.
    program_.values[passes::result_of(id, 0)].held_as.reset();
    return true;
  }

  Program& program_;
  const Options& options_;
  const passes::Hardware& hardware_;
  PerValue<int> uses_;
};

}  // namespace

bool fold_neighbours(Program& program, const Options& options, const passes::Hardware& hardware) {
  if (!options.fuse) return false;
  NeighbourFolder folder(program, options, hardware);
  bool changed = false;
  replace_values(program, [&](ValueId id) {
    const ValueId result = folder.fold(id);
    changed |= result != id;
    return result;
  });
  if (!changed) return false;
  // A residual that is an input may have been listed after the call that now reads it.
  std::vector<ValueId> order;
  std::ranges::copy(program.values.ids(), std::back_inserter(order));
  std::ranges::stable_partition(
      order, [&](ValueId id) { return is<graph::Stored>(program[id].primitive); });
  program = reorder(std::move(program), order);
  return true;
}

}  // namespace sinter::calls
