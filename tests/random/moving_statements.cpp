// Statements that rearrange, pick and replace elements.
#include <numeric>

#include <fmt/core.h>

#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/region.hpp>

#include "tests/random/naive/elementwise.hpp"
#include "tests/random/selection.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

// A way to write to a region.
struct Write {
  const char* spelling;
  std::optional<std::string_view> function;
  const char* kinds;
  void (*apply)(Region&&, const Operand&);
};

constexpr Write writes[] = {
    {" = {}", {}, "bifc", [](Region&& r, const Operand& x) { std::move(r) = x; }},
    {" += {}", "add", "bifc", [](Region&& r, const Operand& x) { std::move(r) += x; }},
    {" -= {}", "subtract", "ifc", [](Region&& r, const Operand& x) { std::move(r) -= x; }},
    {" *= {}", "multiply", "bifc", [](Region&& r, const Operand& x) { std::move(r) *= x; }},
    {".maximum({})", "maximum", "bif",
     [](Region&& r, const Operand& x) { std::move(r).maximum(x); }},
    {".minimum({})", "minimum", "bif",
     [](Region&& r, const Operand& x) { std::move(r).minimum(x); }},
};

const Write& draw_write(Choices& choices) {
  constexpr std::size_t weights[] = {9, 4, 1, 1, 1, 1};
  return writes[choices.weighted(weights)];
}

Sizes draw_order(Choices& choices, std::size_t rank) {
  Sizes order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::size_t axis = 2; axis < rank; ++axis)
    std::swap(order[axis], order[axis - choices.below(axis + 1)]);
  return order;
}

// Indices from the host, or computed in the program.
Term indices_for(Composer& program, const Sizes& shape, std::size_t extent) {
  Choices& choices = program.choices();
  if (!choices.chance(30)) return draw_indices(choices, shape, extent);
  return call("remainder", program.shaped(int64, shape), Term(extent));
}

// Index arrays for one or two axes, and other subscripts for the rest.
Selection draw_indexed(Composer& program, const Sizes& shape) {
  Choices& choices = program.choices();
  const std::size_t first = choices.below(shape.size());
  const std::size_t second = choices.chance(30) ? choices.below(shape.size()) : first;
  Sizes picked = draw_shape(choices, 0, 2);
  Selection selection(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != first && axis != second) {
      selection.add_any(choices);
      continue;
    }
    Sizes own = picked;
    if (!own.empty() && first != second && choices.chance(40)) own[choices.below(own.size())] = 1;
    selection.add_indices(indices_for(program, own, shape[axis]));
  }
  return selection;
}

// The right side of a write to a region of this shape. It often overlaps the region.
Term right_side(Composer& program, const Term& target, const Sizes& region) {
  Choices& choices = program.choices();
  if (choices.chance(25)) return draw_number(choices, target.dtype());
  Sizes padded = region;
  while (padded.size() < target.rank()) padded.insert(padded.begin(), 1);
  if (!choices.chance(50) || !std::ranges::equal(padded, target.shape(), std::less_equal()))
    return program.fitting(target.dtype(), region);
  Term own = reshape(part_of(choices, target, padded), region);
  if (choices.chance(40)) own = call("add", own, reshape(part_of(choices, target, padded), region));
  if (choices.chance(40)) own = call("multiply", own, draw_number(choices, target.dtype()));
  if (region.size() == 2 && region[0] == region[1] && choices.chance(50))
    own = transpose(own, {1, 0});
  return own;
}

void write_through(Composer& program, const Variable& target, const Selection& selection,
                   const Write& write) {
  const Tensor positions = selection.positions();
  const Term values = right_side(program, target.term, positions.shape);
  program.change(target,
                 fmt::format("{}.at({}){}", target.term.text(), selection.text(),
                             fmt::format(fmt::runtime(write.spelling), values.text())),
                 naive::write(target.term.value(), positions, values.value(), write.function),
                 [=, number = target.number](Variables& v) {
                   write.apply(v[number].at(selection.build(v)), values.operand(v));
                 });
}

// Where along an axis the padding takes its element from, counting from the first of the array.
std::int64_t source_of(PadMode mode, std::int64_t at, std::int64_t extent) {
  const auto around = [&](std::int64_t period) { return (at % period + period) % period; };
  switch (mode) {
    case PadMode::edge: return std::clamp<std::int64_t>(at, 0, extent - 1);
    case PadMode::wrap: return around(extent);
    case PadMode::symmetric:
      return std::min(around(2 * extent), 2 * extent - 1 - around(2 * extent));
    case PadMode::reflect:
      return extent == 1
                 ? 0
                 : std::min(around(2 * extent - 2), 2 * extent - 2 - around(2 * extent - 2));
    case PadMode::constant: break;
  }
  return at;
}

}  // namespace

void slice(Composer& program) {
  const Term a = program.array({.least_rank = 1});
  program.assign(subscripted(a, draw_selection(program.choices(), a.shape())));
}

void stencil(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1, .has_elements = true});
  Sizes shape = a.shape();
  for (std::size_t& extent : shape) extent -= std::min(choices.below(3), extent - 1);
  const Term first = part_of(choices, a, shape), second = part_of(choices, a, shape);
  program.assign(call(choices.one_of({"add", "multiply", "subtract"}), first, second));
}

void permute(Composer& program) {
  const Term a = program.array({.least_rank = 2});
  const Term turned = transpose(a, draw_order(program.choices(), a.rank()));
  program.assign(turned.shape() == a.shape() ? call("add", a, turned) : turned);
}

void reverse(Composer& program) {
  const Term a = program.array({.least_rank = 1});
  const std::size_t axis = program.choices().detail(a.rank());
  const Term flipped{fmt::format("flip({}, {})", a.text(), axis),
                     naive::tabulate(a.dtype(), a.shape(),
                                     [&](Sizes at) {
                                       at[axis] = a.shape()[axis] - 1 - at[axis];
                                       return a.value()[at];
                                     }),
                     [=](const Variables& v) { return flip(a(v), axis); }};
  program.assign(program.choices().chance(50) ? call("add", a, flipped) : flipped);
}

void stretch(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.most_rank = 4});
  Sizes shape = a.shape();
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(choices.below(a.rank() + 1)), 1);
  const Term opened = reshape(a, shape);
  for (std::size_t& extent : shape) extent = extent == 1 ? draw_extent(choices) : extent;
  program.assign({fmt::format("broadcast_to({}, {})", opened.text(), braced(shape)),
                  broadcast_to(opened.value(), shape),
                  [=](const Variables& v) { return broadcast_to(opened(v), shape); }});
}

void regroup(Composer& program) {
  Choices& choices = program.choices();
  Term a = program.array();
  if (choices.chance(30)) a = transpose(a, draw_order(choices, a.rank()));
  Sizes shape(choices.between(1, 4), 1);
  std::size_t left = a.value().size();
  for (std::size_t prime = 2; prime < 12 && left > 0; ++prime) {
    for (; left % prime == 0; left /= prime) shape[choices.below(shape.size())] *= prime;
  }
  shape[choices.below(shape.size())] *= left;
  program.assign(reshape(a, shape));
}

void join(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1});
  const std::size_t axis = choices.below(a.rank());
  std::vector<Term> parts{a};
  for (std::size_t more = choices.between(1, 3); more > 0; --more) {
    Sizes shape = a.shape();
    shape[axis] = draw_extent(choices);
    const Term part = choices.chance(20) ? a : program.shaped(a.dtype(), shape);
    parts.insert(choices.chance(50) ? parts.begin() : parts.end(), part);
  }
  Tensor value = parts[0].value();
  for (std::size_t i = 1; i < parts.size(); ++i) value = concatenate(value, parts[i].value(), axis);
  program.assign({fmt::format("concatenate({{{}}}, {})", listed(parts), axis), std::move(value),
                  [=](const Variables& v) {
                    return concatenate(build_all(parts, v), static_cast<std::int64_t>(axis));
                  }});
}

void surround(Composer& program) {
  constexpr const char* mode_names[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1, .has_elements = true});
  const std::size_t mode_number = choices.chance(40) ? choices.below(std::size(mode_names)) : 0;
  const auto mode = static_cast<PadMode>(mode_number);
  const Term number = draw_number(choices, a.dtype());
  std::vector<PadWidth> widths;
  std::vector<std::string> texts;
  Sizes shape = a.shape();
  for (std::size_t& extent : shape) {
    const std::size_t added = choices.below(4), before = choices.varied(added + 1);
    widths.emplace_back(before, added - before);
    texts.push_back(braced({before, added - before}));
    extent += added;
  }
  const naive::Element filling = naive::astype(number.value(), a.dtype()).elements[0];
  const auto element = [&](Sizes at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const auto extent = static_cast<std::int64_t>(a.shape()[axis]);
      const std::int64_t from =
          source_of(mode, static_cast<std::int64_t>(at[axis]) - widths[axis].before, extent);
      if (from < 0 || from >= extent) return filling;
      at[axis] = static_cast<std::size_t>(from);
    }
    return a.value()[at];
  };
  program.assign({fmt::format("pad({}, {{{}}}, {{.mode = PadMode::{}, .value = {}}})", a.text(),
                              listed(texts), mode_names[mode_number], number.text()),
                  naive::tabulate(a.dtype(), shape, element), [=](const Variables& v) {
                    return pad(a(v), widths, {.mode = mode, .value = *number.operand(v).scalar()});
                  }});
}

void gather(Composer& program) {
  const Term a = program.array({.least_rank = 1, .has_elements = true});
  program.assign(subscripted(a, draw_indexed(program, a.shape())));
}

void update(Composer& program) {
  const Write& write = draw_write(program.choices());
  const Variable target = program.variable({write.kinds});
  write_through(program, target, draw_selection(program.choices(), target.term.shape()), write);
}

void scatter(Composer& program) {
  const Write& write = draw_write(program.choices());
  const Variable target =
      program.variable({.kinds = write.kinds, .least_rank = 1, .has_elements = true});
  write_through(program, target, draw_indexed(program, target.term.shape()), write);
}

void masked_write(Composer& program) {
  Choices& choices = program.choices();
  const Variable target = program.variable({.kinds = "bif", .least_rank = 1});
  const Term& a = target.term;
  const Term mask = choices.chance(50) ? program.shaped(bool_, a.shape())
                                       : call("less", a, draw_number(choices, a.dtype()));
  const Term value = draw_number(choices, a.dtype());
  program.change(
      target, fmt::format("{}.at({}) = {}", a.text(), mask.text(), value.text()),
      naive::where(mask.value(), value.value(), a.value()),
      [=, number = target.number](Variables& v) { v[number].at(mask(v)) = value.operand(v); });
}

}  // namespace sinter::programs
