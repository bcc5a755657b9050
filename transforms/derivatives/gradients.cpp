// No scope is open while the user's function runs, since its calls keep their own names.
#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/host.hpp>

#include "backend/api/lock_of.hpp"
#include "ops/core/after.hpp"
#include "ops/core/rules.hpp"
#include "transforms/derivatives/propagate.hpp"

namespace sinter {
namespace {

using graph::Adjoint;
using graph::ApiScope;
using graph::Cotangents;
using graph::fail;
using graph::Tape;
using transforms::or_zeros;
using transforms::Trace;
using transforms::Traced;

template <class Function>
void require_function(const char* name, const Function& f) {
  if (!f) throw ValueError(fmt::format("{}: the function is empty", name));
}

Arrays watched_by(const Tape& tape, const char* name, const Arrays& arrays) {
  const ApiScope scope(name);
  Arrays watched;
  for (const Array& array : arrays) {
    watched.push_back(tape.watch(array));
    if (array.size() == 0) continue;
    const backend::DeviceLock::Turn turn(backend::lock_of(array.device()));
    graph::Access::node(watched.back())->label = graph::Access::node(array)->label;
  }
  return watched;
}

// Runs `f`, and keeps what it takes to differentiate it.
Traced run_watched(const char* name, const ArrayFunction& f, const Arrays& inputs) {
  require_function(name, f);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ApiScope scope(name);
    if (graph::is_inexact(inputs[i].dtype())) continue;
    fail<DTypeError>(
        "input {} is {}, which has no derivative; convert it with astype, or let the function "
        "capture it",
        i, inputs[i].dtype());
  }
  Tape tape(Tape::Keeps::inexact);
  const Arrays watched = watched_by(tape, name, inputs);
  return {tape, watched, f(watched)};
}

// `given` as the tangents or cotangents of `arrays`.
Cotangents directions_for(const char* name, const char* what, const Arrays& given,
                          const Arrays& arrays) {
  const ApiScope scope(name);
  if (given.size() != arrays.size())
    fail<ShapeError>("there are {} {}s, but {} are needed", given.size(), what, arrays.size());
  Cotangents directions(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].shape() != arrays[i].shape())
      fail<ShapeError>("{} {} has shape {}, but needs shape {}", what, i, given[i].shape(),
                       arrays[i].shape());
    if (!graph::is_inexact(arrays[i].dtype()) || given[i].size() == 0) continue;
    if (graph::is_complex(given[i].dtype()) && !graph::is_complex(arrays[i].dtype()))
      fail<DTypeError>("{} {} is complex, but its array is {}", what, i, arrays[i].dtype());
    graph::require_same_device(given[i], arrays[i]);
    directions[i] = given[i].astype(arrays[i].dtype());
  }
  return directions;
}

Arrays outputs_of(const Traced& run) { return transforms::picked(run.values, run.trace.outputs); }

Arrays gradients_of(const Traced& run, const Cotangents& cotangents, const Arrays& inputs) {
  return or_zeros(backward(run.trace, run.values, cotangents, std::vector(inputs.size(), true)),
                  inputs);
}

ValueAndGrad differentiate(const char* name, const std::function<Array(const Arrays&)>& f,
                           const Arrays& inputs) {
  require_function(name, f);
  const Traced run =
      run_watched(name, [&](const Arrays& watched) { return Arrays{f(watched)}; }, inputs);
  const Array value = outputs_of(run)[0];
  const Array one = [&] {
    const ApiScope scope(name);
    if (value.ndim() != 0)
      fail<ShapeError>(
          "the function gives shape {}, but must give a 0-d array; sum it, or call vjp",
          value.shape());
    if (graph::category(value.dtype()) != graph::Category::floating)
      fail<DTypeError>("the function gives {}, but must give a real floating-point number",
                       value.dtype());
    return ops::constant(1, value.dtype(), value.device());
  }();
  return {value, gradients_of(run, {one}, inputs)};
}

// Calls `f`, and shows it to tapes as one operation on its inputs and its captures. They see inside
// too, for the sake of whatever it hands out by a capture. Its trace repeats the branches and the
// draws of this call, as a second call might not.
Arrays as_one_operation(const char* name, const ArrayFunction& f, const Arrays& inputs,
                        const std::function<Cotangents(const Trace&, const Adjoint&)>& rule) {
  Tape tape(Tape::Keeps::all);
  const Arrays own = watched_by(tape, name, inputs);
  const Traced run(tape, own, f(own));
  const auto trace = std::make_shared<const Trace>(run.trace);
  const auto forward = [trace](const Arrays& arguments) { return replay(*trace, arguments); };
  const auto vjp = [trace, rule](const Adjoint& at) { return rule(*trace, at); };
  const ApiScope scope(name);
  return record_composite(std::make_shared<graph::Composite>(graph::Composite{
                              .forward = forward, .vjp = vjp, .is_ordered = trace->is_ordered()}),
                          run.arguments(inputs), outputs_of(run));
}

}  // namespace

ValueAndGrad value_and_grad(const std::function<Array(const Arrays&)>& f, const Arrays& inputs) {
  return differentiate("value_and_grad", f, inputs);
}

Arrays grad(const std::function<Array(const Arrays&)>& f, const Arrays& inputs) {
  return differentiate("grad", f, inputs).grads;
}

VjpResult vjp(const ArrayFunction& f, const Arrays& inputs, const Arrays& cotangents) {
  const Traced run = run_watched("vjp", f, inputs);
  const Arrays values = outputs_of(run);
  return {values,
          gradients_of(run, directions_for("vjp", "cotangent", cotangents, values), inputs)};
}

JvpResult jvp(const ArrayFunction& f, const Arrays& inputs, const Arrays& tangents) {
  const Cotangents directions = directions_for("jvp", "tangent", tangents, inputs);
  const Traced run = run_watched("jvp", f, inputs);
  const Arrays values = outputs_of(run);
  return {values, or_zeros(forward(run.trace, run.values, directions), values)};
}

Array stop_gradient(const Array& a) {
  const ApiScope scope("stop_gradient");
  if (graph::Access::stands_in(a) && graph::is_watched(a)) return ops::lift_unary(a, stop_gradient);
  if (!graph::is_watched(a)) return a;
  const auto vmap = [](const Arrays& in, const std::vector<bool>& /*is_mapped*/) {
    return Arrays{stop_gradient(in[0])};
  };
  return apply_composite(
      std::make_shared<graph::Composite>(graph::Composite{std::identity(), {}, {}, vmap}), {a})[0];
}

Array detail::computed_on_host(const Array& a, const Array& results) {
  const ApiScope scope("map");
  const auto refuse = [](const Adjoint& /*at*/) -> Cotangents {
    graph::refuse_derivative("the host computes it");
  };
  return graph::with_rule([results](const Array& /*source*/) { return results; }, refuse, a);
}

ArrayFunction custom_vjp(ArrayFunction forward, BackwardFunction backward) {
  require_function("custom_vjp", forward);
  require_function("custom_vjp", backward);
  return [forward = std::move(forward), backward = std::move(backward)](const Arrays& inputs) {
    if (std::ranges::none_of(inputs, graph::is_watched) && !Tape::is_any_open())
      return forward(inputs);
    const auto rule = [backward, count = std::ssize(inputs)](const Trace& /*trace*/,
                                                             const Adjoint& at) {
      if (std::any_of(at.wanted.begin() + count, at.wanted.end(), std::identity()))
        fail<ValueError>(
            "the function has captured an array that is being differentiated, of which its rule "
            "knows nothing; make that array one of its inputs");
      const Arrays own(at.operands.begin(), at.operands.begin() + count);
      return directions_for("custom_vjp", "gradient",
                            backward(own, at.results, or_zeros(at.cotangents, at.results)), own);
    };
    return as_one_operation("custom_vjp", forward, inputs, rule);
  };
}

ArrayFunction checkpoint(ArrayFunction f) {
  require_function("checkpoint", f);
  return [f = std::move(f)](const Arrays& inputs) {
    const auto again = [count = inputs.size()](const Trace& trace, const Adjoint& at) {
      const Array& cotangent =
          **std::ranges::find_if(at.cotangents, &std::optional<Array>::has_value);
      Arrays arguments = at.operands;
      for (Array& input : std::span(arguments).first(count)) input = ops::after(cotangent, input);
      return backward(trace, replay_all(trace, arguments), at.cotangents, at.wanted);
    };
    return std::ranges::any_of(inputs, graph::is_watched)
               ? as_one_operation("checkpoint", f, inputs, again)
               : f(inputs);
  };
}

}  // namespace sinter
