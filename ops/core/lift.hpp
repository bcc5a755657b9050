// Elementwise work on selections under a mask, which is done on their full shapes.
#pragma once

#include <array>
#include <span>
#include <tuple>

#include "ops/core/masked.hpp"

namespace sinter::ops {

/// `a` in the full shape of selections under `flags` that have `trailing` more axes. It must be
/// such a selection itself, or the same all along the mask's axis.
std::optional<Array> in_full_shape(const Array& a, const Array& flags, std::size_t trailing);

/// Whether the shapes are equal. Selections under one mask tell that with no wait.
bool have_one_shape(const Array& a, const Array& b);

/// Puts all the operands in the full shape of a selection among them, and returns that selection.
/// If only the data can tell how they broadcast, it compacts them instead.
std::optional<Masked> open_selections(std::span<Operand> operands);

/// An elementwise `function` of operands that include a stand-in. It is given none, and must be
/// harmless on any element, since it may meet those that a mask leaves out.
template <class Function, class... Operands>
[[gnu::noinline]] Array lift(Function function, const Operands&... operands) {
  std::array<Operand, sizeof...(Operands)> opened{Operand(operands)...};
  const std::optional<Masked> frame = open_selections(opened);
  Array result = std::apply(function, opened);
  return frame ? defer({std::move(result), frame->mask, frame->trailing}) : result;
}

/// The same for a function of one array.
template <class Function>
[[gnu::noinline]] Array lift_unary(const Array& a, Function function) {
  return lift([&](const Operand& opened) { return function(*opened.array()); }, a);
}

}  // namespace sinter::ops
