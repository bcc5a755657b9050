// Derivatives of functions of arrays, and functions that are mapped over an axis. The results are
// lazy arrays like any others, so they fuse, and can be differentiated again.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <sinter/iterate.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Any function from arrays to arrays.
using ArrayFunction = std::function<Arrays(const Arrays&)>;

/// The gradient of `f`, which gives a real 0-d array, with respect to each of its `inputs`. Each
/// has its input's shape and dtype.
Arrays grad(const std::function<Array(const Arrays&)>& f, const Arrays& inputs);

/// What `value_and_grad` gives.
struct ValueAndGrad {
  Array value;
  Arrays grads;
};

/// `f(inputs)` and `grad(f, inputs)`, from one call of `f`.
ValueAndGrad value_and_grad(const std::function<Array(const Arrays&)>& f, const Arrays& inputs);

/// What `vjp` gives.
struct VjpResult {
  Arrays values;
  Arrays grads;
};

/// `f(inputs)`, and the gradient of the sum of its results, weighted by their `cotangents`.
VjpResult vjp(const ArrayFunction& f, const Arrays& inputs, const Arrays& cotangents);

/// What `jvp` gives.
struct JvpResult {
  Arrays values;
  Arrays tangents;
};

/// `f(inputs)`, and how fast it changes as the inputs move along their `tangents`.
JvpResult jvp(const ArrayFunction& f, const Arrays& inputs, const Arrays& tangents);

/// `a`, as a constant for every derivative.
Array stop_gradient(const Array& a);

/// A rule that gives a gradient for each input.
using BackwardFunction =
    std::function<Arrays(const Arrays& inputs, const Arrays& outputs, const Arrays& cotangents)>;

/// `forward`, whose derivatives come from `backward` and not from what it calls.
ArrayFunction custom_vjp(ArrayFunction forward, BackwardFunction backward);

/// `f`, whose intermediate values are computed again for a gradient instead of being kept.
ArrayFunction checkpoint(ArrayFunction f);

/// Options of `vmap`.
struct VmapOptions {
  /// For each input, the axis to map over, or none if every call gets it whole. By default, axis 0
  /// of all.
  std::vector<std::optional<std::int64_t>> in_axes = {};
};

/// `f` for each place along an axis of its inputs, with the results stacked along a new first axis.
/// `f` is called once, to record it, and so cannot read the elements of what is mapped.
ArrayFunction vmap(ArrayFunction f, VmapOptions options = {});

}  // namespace sinter
#pragma GCC visibility pop
