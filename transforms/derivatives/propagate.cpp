#include "transforms/derivatives/propagate.hpp"

#include <ranges>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/inspect.hpp>
#include <sinter/reduction.hpp>

#include "backend/api/lock_of.hpp"
#include "ops/core/rules.hpp"
#include "passes/ir/loop.hpp"
#include "transforms/derivatives/op_rules.hpp"
#include "transforms/derivatives/primitive_rules.hpp"

namespace sinter::transforms {
namespace {

using graph::Adjoint;
using graph::Tape;

bool stops_derivatives(const Trace::Step& step) {
  return step.operation.composite && !step.operation.composite->vjp;
}

bool is_there(const std::optional<Array>& any) { return any.has_value(); }

template <class T>
std::vector<T> results_among(const std::vector<T>& all, const Trace::Step& step) {
  const std::span own = std::span(all).subspan(step.first_result, step.results.size());
  return {own.begin(), own.end()};
}

Cotangents call_cotangents(const graph::Call& call, const Adjoint& at) {
  if (std::optional own = call.vjp(at)) return std::move(*own);
  Tape tape(Tape::Keeps::inexact);
  Arrays inputs = at.operands;
  for (Array& input : inputs) input = tape.watch(input);
  const std::optional results = call.decompose(inputs);
  if (dynamic_cast<const passes::Loop*>(&call))
    graph::refuse_derivative(
        "it runs on another thread than the transform, and only captures what is being "
        "differentiated, which must then be in its state");
  if (!results) graph::refuse_derivative(fmt::format("the call {} has no rule", call.name()));
  const Traced parts(tape, inputs, *results);
  Cotangents cotangents = backward(parts.trace, parts.values, at.cotangents, at.wanted);
  cotangents.resize(inputs.size());
  return cotangents;
}

// The cotangents of the operands that are wanted, each fitted to its operand.
Cotangents apply_rule(const graph::Operation& operation, const Adjoint& at,
                      std::optional<Array>& first_so_far) {
  const auto* invoke = std::get_if<graph::Invoke>(&operation.primitive);
  Cotangents cotangents = operation.composite ? operation.composite->vjp(at)
                          : invoke            ? call_cotangents(*invoke->call, at)
                          : graph::is<graph::Map>(operation.primitive)
                              ? map_cotangents(operation, at)
                              : primitive_cotangents(operation.primitive, at, first_so_far);
  cotangents.resize(at.operands.size());
  for (std::size_t i = 0; std::optional<Array> & cotangent : cotangents) {
    cotangent = cotangent && at.wanted[i]
                    ? std::optional(ops::fitted_to(at.operands[i], *cotangent))
                    : std::nullopt;
    ++i;
  }
  return cotangents;
}

// A rule is linear in its cotangents, and its own rule is the derivative going forward. Nothing
// that is computed from the zeros here is ever evaluated.
Cotangents transposed_rule(const graph::Operation& operation, Adjoint at,
                           const Cotangents& tangents) {
  Tape tape(Tape::Keeps::inexact);
  Arrays zeros;
  std::vector<bool> has_tangent;
  for (const Array& result : at.results) {
    has_tangent.push_back(graph::is_inexact(result.dtype()) && result.size() > 0);
    zeros.push_back(tape.watch(zeros_like(result)));
    at.cotangents.push_back(has_tangent.back() ? std::optional(zeros.back()) : std::nullopt);
  }
  std::optional<Array> none;
  const Traced rule(tape, zeros, or_zeros(apply_rule(operation, at, none), at.operands));
  Cotangents found = backward(rule.trace, rule.values, tangents, has_tangent);
  found.resize(zeros.size());
  return found;
}

// A cotangent is *nominal* if it is there only because another rank may have one, and so may be all
// zeros. The rules of loops and checkpoints, which go backward themselves, hand that on by these:
// inward by the first, and outward by a change in the second.
thread_local constinit bool is_given_nominal = false;
thread_local constinit std::uint64_t nominal_steps = 0;

class NominalScope {
 public:
  explicit NominalScope(bool is_nominal) : outer_(std::exchange(is_given_nominal, is_nominal)) {
    if (is_nominal) ++nominal_steps;
  }
  ~NominalScope() { is_given_nominal = outer_; }
  NominalScope(const NominalScope&) = delete;
  NominalScope& operator=(const NominalScope&) = delete;

 private:
  bool outer_;
};

// Nominal zeros must add nothing, but a rule that mixes elements multiplies them into NaNs. Only
// those are replaced, since zeros may have a derivative that is not zero.
void clear_nans_of_zeros(const Trace::Step& step, const Adjoint& at, Cotangents& found) {
  const bool may_mix =
      step.operation.composite ||
      graph::is<graph::Invoke, graph::Reduce, graph::Scan>(step.operation.primitive);
  // What an ordered call finds comes from the other ranks too.
  if (!may_mix || step.is_ordered()) return;
  const Device device = at.results[0].device();
  Array is_used = ops::constant(false, bool_, device);
  for (const std::optional<Array>& given : at.cotangents) {
    if (given && given->device() == device) is_used = is_used || any(*given != 0);
  }
  for (std::optional<Array>& one : found) {
    if (one && one->device() == device) one = where(is_used || !isnan(*one), *one, 0);
  }
}

void pass_name_on(const Array& value, Array& cotangent) {
  if (value.size() == 0) return;
  graph::Label label;
  {
    const backend::DeviceLock::Turn turn(backend::lock_of(value.device()));
    label = graph::Access::node(value)->label;
  }
  // The cotangent may be another value's too.
  if (label)
    cotangent =
        named(make_node(graph::Reshape{}, cotangent.dtype(), cotangent.shape(), {cotangent}),
              "grad " + *label);
}

void accumulate(std::optional<Array>& total, const Array& more) {
  total = total ? *total + more : more;
}

}  // namespace

std::vector<bool> find_active(const Trace& trace, std::vector<bool> chosen) {
  chosen.resize(trace.arguments);
  for (const Trace::Step& step : trace.steps) {
    const bool follows =
        !stops_derivatives(step) && std::ranges::any_of(step.operands, [&](std::size_t operand) {
          return bool(chosen[operand]);
        });
    for (const auto& [dtype, shape] : step.results)
      chosen.push_back(follows && graph::is_inexact(dtype) && graph::element_count(shape) > 0);
  }
  return chosen;
}

Cotangents backward(const Trace& trace, const Arrays& values, const Cotangents& of_outputs,
                    const std::vector<bool>& wanted, Cotangents so_far) {
  const std::vector<bool> is_active = find_active(trace, wanted);
  Cotangents all = std::move(so_far);
  all.resize(values.size());
  std::vector<bool> is_real(values.size());  // It has a cotangent that is not nominal.
  for (std::size_t i = 0; const std::size_t output : trace.outputs) {
    if (const std::optional<Array>& given = of_outputs[i++]; given && is_active[output]) {
      accumulate(all[output], *given);
      is_real[output] = !is_given_nominal;
    }
  }
  for (const Trace::Step& step : trace.steps | std::views::reverse) {
    Adjoint at{{}, {}, results_among(all, step), {}};
    // The other ranks may have cotangents, and need this one to take part.
    for (std::size_t i = 0; step.is_ordered() && i < at.cotangents.size(); ++i) {
      if (is_active[step.first_result + i] && std::ranges::none_of(at.cotangents, is_there))
        at.cotangents[i] = zeros_like(values[step.first_result + i]);
    }
    if (std::ranges::none_of(at.cotangents, is_there)) continue;
    const graph::ApiScope scope(step.operation.name);
    at.operands = picked(values, step.operands);
    at.results = results_among(values, step);
    at.wanted = picked(is_active, step.operands);
    for (std::size_t i = 0; i < at.results.size(); ++i) {
      if (at.cotangents[i]) pass_name_on(at.results[i], *at.cotangents[i]);
    }
    const auto first = is_real.begin() + static_cast<std::ptrdiff_t>(step.first_result);
    const bool is_nominal = std::none_of(first, first + std::ssize(step.results), std::identity());
    const std::uint64_t nominal_before = nominal_steps;
    const NominalScope nominal(is_nominal);
    Cotangents found = apply_rule(step.operation, at, all[step.operands[0]]);
    if (is_nominal) clear_nans_of_zeros(step, at, found);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (!found[i]) continue;
      accumulate(all[step.operands[i]], *found[i]);
      if (nominal_steps == nominal_before) is_real[step.operands[i]] = true;
    }
  }
  all.resize(trace.arguments);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i]) pass_name_on(values[i], *all[i]);
  }
  return all;
}

Cotangents forward(const Trace& trace, const Arrays& values, Cotangents tangents) {
  tangents.resize(values.size());
  for (const Trace::Step& step : trace.steps) {
    const Cotangents given = picked(tangents, step.operands);
    if (stops_derivatives(step) || std::ranges::none_of(given, is_there) ||
        std::ranges::none_of(step.results, graph::is_inexact, &graph::Type::dtype))
      continue;
    const graph::ApiScope scope(step.operation.name);
    Adjoint at{picked(values, step.operands), results_among(values, step), {}, {}};
    std::ranges::transform(given, std::back_inserter(at.wanted), is_there);
    const graph::Composite* composite = step.operation.composite.get();
    std::ranges::move(composite && composite->jvp ? composite->jvp(at.operands, given)
                                                  : transposed_rule(step.operation, at, given),
                      tangents.begin() + static_cast<std::ptrdiff_t>(step.first_result));
  }
  return picked(tangents, trace.outputs);
}

Arrays or_zeros(const Cotangents& some, const Arrays& like) {
  Arrays all;
  for (std::size_t i = 0; i < like.size(); ++i)
    all.push_back(i < some.size() && some[i] ? *some[i] : zeros_like(like[i]));
  return all;
}

}  // namespace sinter::transforms
