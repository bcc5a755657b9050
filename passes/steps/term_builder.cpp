#include "passes/steps/term_builder.hpp"

namespace sinter::passes {

using graph::Op;
using Kind = Term::Kind;

Tap TermBuilder::add(Term term) {
  constexpr std::size_t most_terms = 1000;
  if (stencil_.terms.size() == most_terms) throw NotAStencil{"the kernel would be too large"};
  for (const AxisWindow& window : term.place.windows) term.axes.set(window.axis);
  for (const Tap& operand : term.operands) term.axes |= stencil_[operand.term].axes;
  return {stencil_.terms.add(std::move(term)), GridVector(stencil_.extents.size())};
}

Tap TermBuilder::number(const Number& number) {
  return add({.kind = Kind::number, .dtype = number.dtype, .number = number});
}

Tap TermBuilder::constant(double value, DType dtype) {
  const auto known = constants_.find({value, dtype});
  if (known != constants_.end()) return known->second;
  return constants_[{value, dtype}] = number({graph::make_literal(value, dtype), dtype});
}

Tap TermBuilder::integer(std::int64_t value) {
  return number({graph::make_literal(value, int64), int64});
}

Tap TermBuilder::cast(Tap value, DType dtype) {
  if (dtype_of(value) == dtype) return value;
  const auto known = casts_.find({value, dtype});
  if (known != casts_.end()) return known->second;
  return casts_[{value, dtype}] =
             add({.kind = Kind::apply, .dtype = dtype, .operands = {value}, .op = Op::cast});
}

Tap TermBuilder::apply(Op op, DType dtype, std::vector<Tap> operands) {
  if (op == Op::copy || op == Op::cast) return cast(operands[0], dtype);
  if (only_moves(op))
    return add({.kind = Kind::apply, .dtype = dtype, .operands = std::move(operands), .op = op});
  for (Tap& operand : operands) operand = cast(operand, graph::compute_dtype(dtype_of(operand)));
  const DType wide = graph::compute_dtype(dtype);
  return cast(add({.kind = Kind::apply, .dtype = wide, .operands = std::move(operands), .op = op}),
              dtype);
}

Tap TermBuilder::choose(std::vector<AxisWindow> windows, const Tap& inside, const Tap& outside,
                        bool is_thin) {
  if (windows.empty()) return inside;
  return add({.kind = Kind::choose,
              .dtype = dtype_of(inside),
              .operands = {inside, outside},
              .place = {.windows = std::move(windows)},
              .is_thin = is_thin});
}

TermId TermBuilder::unshifted(const Tap& tap) {
  if (!tap.is_shifted()) return tap.term;
  return add({.kind = Kind::apply, .dtype = dtype_of(tap), .operands = {tap}, .op = Op::copy}).term;
}

Tap TermBuilder::shifted(Tap tap, std::size_t axis, std::int64_t by) {
  if (!stencil_[tap.term].axes[axis]) return tap;
  const std::int64_t extent = stencil_.extents[axis];
  std::int64_t& shift = tap.shift[axis];
  shift += by;
  if (2 * std::abs(shift) > extent) {
    stencil_.periodic.set(axis);
    shift -= graph::floor_div(shift + extent / 2, extent) * extent;
  }
  return tap;
}

Tap TermBuilder::sum(const std::vector<Tap>& terms, bool may_overflow) {
  constexpr double shrinkage = 0x1p64;
  const DType dtype = dtype_of(terms[0]);
  const auto times = [&](const Tap& value, double factor) {
    return apply(Op::multiply, dtype, {value, constant(factor, dtype)});
  };
  Tap plain = constant(0, dtype);
  Tap shrunk = plain;
  for (const Tap& term : terms) {
    plain = apply(Op::add, dtype, {plain, term});
    if (may_overflow) shrunk = apply(Op::add, dtype, {shrunk, times(term, 1 / shrinkage)});
  }
  if (!may_overflow) return plain;
  return apply(Op::select, dtype,
               {apply(Op::isfinite, bool_, {plain}), plain, times(shrunk, shrinkage)});
}

}  // namespace sinter::passes
