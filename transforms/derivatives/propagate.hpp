// Derivatives along a trace.
#pragma once

#include "transforms/tracing/trace.hpp"

namespace sinter::transforms {

using graph::Cotangents;

/// The cotangents of a trace's inputs and captures, given those of its outputs and all its
/// `values`. Only those that are `wanted` are found, and each is added to what it has had `so_far`.
Cotangents backward(const Trace& trace, const Arrays& values, const Cotangents& of_outputs,
                    const std::vector<bool>& wanted, Cotangents so_far = {});

/// The tangents of its outputs, given those of the first few of its inputs and captures.
Cotangents forward(const Trace& trace, const Arrays& values, Cotangents tangents);

/// Which values have a derivative in the inputs and captures that are `chosen`.
std::vector<bool> find_active(const Trace& trace, std::vector<bool> chosen);

/// Each of `some`, or else zeros like the array in its place.
Arrays or_zeros(const Cotangents& some, const Arrays& like);

}  // namespace sinter::transforms
