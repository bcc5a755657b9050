#pragma once

#include "backend/runtime/bounds_checks.hpp"
#include "passes/ir/plan.hpp"

namespace sinter::backend {

/// How much of a plan has been started.
struct Progress {
  std::size_t stretches = 0;  ///< Each loop is one, and so are the launches between two.
  std::size_t parts = 0;      ///< Of the next stretch.
  std::size_t kernels = 0;    ///< Of the next part, if that is a series of them.
};

struct LoopRun;

/// What a kernel that takes several steps of a loop is told about this pass.
struct Pass {
  std::int64_t steps = 1;
  bool is_last = true;
};

/// The memory, numbers and offsets of one run of a plan.
struct Bindings {
  const passes::Plan& plan;
  const graph::Variables& variables;
  /// A loop may exchange the buffers of its slots, which spares it copying its results.
  mutable passes::Table<passes::SlotId, graph::Buffer*> slots = {};
  BoundsChecks checks = {};
  mutable Progress progress = {};
  bool is_as_planned = false;  ///< No offset has changed, so none needs working out.
  /// A graph of this run must serve other variables and checks too, wherever only generated kernels
  /// use them.
  bool is_patched = false;
  Pass pass = {};
  mutable std::map<passes::ValueId, std::shared_ptr<LoopRun>> loops = {};  ///< Those begun so far.

  /// The buffer that holds `value`.
  graph::Buffer& buffer(passes::ValueId value) const { return *slots[plan.slot_of[value]]; }

  /// A step's scratch memory, or null.
  std::byte* workspace(const passes::Step& step) const {
    return step.workspace ? slots[*step.workspace]->data : nullptr;
  }

  std::int64_t value_of(graph::SymInt offset) const {
    return is_as_planned ? offset.planned() : offset.at(variables.offsets);
  }

  const graph::Literal& value_of(const passes::Instruction& parameter) const {
    return parameter.variable ? variables[*parameter.variable] : parameter.literal;
  }

  /// A factor in the dtype that `dtype` is computed in; 1 if there is none.
  graph::Literal value_of(const std::optional<passes::Number>& factor, DType dtype) const {
    if (!factor) return graph::make_literal(1, graph::compute_dtype(dtype));
    const graph::Literal value = graph::widened(
        factor->variable ? variables[*factor->variable] : factor->value, factor->dtype);
    return factor->negated ? graph::negated(value, graph::compute_dtype(dtype)) : value;
  }

  /// The address of an element of the array that holds `value`.
  std::byte* at(passes::ValueId value, graph::SymInt element = 0) const {
    return buffer(value).data + value_of(element) * itemsize(plan.program[value].dtype);
  }
  std::byte* at(const passes::Alias& alias) const { return at(alias.base, alias.layout.offset); }
};

}  // namespace sinter::backend
