// Statements that write an array a row or a slab at a time.
#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <sinter/creation.hpp>
#include <sinter/joining.hpp>

#include "tests/random/idioms.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

constexpr std::size_t most_slabs = 9;

Term slab_of(const Term& a, std::size_t axis, std::size_t place) {
  return subscripted(a, slab(a.shape(), axis, place));
}

Term draw_slab(Composer& program, const Term& like) {
  const Term mapped = draw_map(program, like);
  return program.choices().chance(40) ? draw_roll(program.choices(), mapped) : mapped;
}

Sizes with_axis(Sizes shape, std::size_t axis, std::size_t extent) {
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), extent);
  return shape;
}

// What a program goes on to do with a stack.
void use_stack(Composer& program, const Variable& stacked, std::size_t axis) {
  Choices& choices = program.choices();
  if (choices.chance(30)) return;
  if (choices.chance(50)) program.drop(stacked);
  const Term a = draw_map(program, stacked.term);
  switch (choices.below(4)) {
    case 0: program.assign(a); break;
    case 1: program.assign(slab_of(a, axis, choices.varied(a.shape()[axis]))); break;
    case 2: program.assign(draw_roll(choices, a)); break;
    default:
      const char* name = a.value().format().is_among("c")
                             ? "sum"
                             : choices.one_of({"sum", "max", "mean", "prod", "argmin", "any"});
      program.assign(reduce(name, a, {axis}, choices.chance(40)));
  }
}

// Mostly all the places below `extent`, in order from any of them.
Sizes draw_places(Choices& choices, std::size_t extent) {
  Sizes places(extent);
  std::iota(places.begin(), places.end(), 0);
  if (choices.chance(20)) std::ranges::reverse(places);
  std::ranges::rotate(places, places.begin() + static_cast<std::ptrdiff_t>(choices.detail(extent)));
  if (choices.chance(20)) places.back() = choices.varied(extent);
  return places;
}

}  // namespace

void named_rows(Composer& program) {
  Choices& choices = program.choices();
  Variable target = program.variable(any_grid);
  const Sizes shape = target.term.shape();
  const std::size_t axis = choices.chance(30) ? choices.below(shape.size()) : 0;
  const std::size_t i = choices.varied(shape[axis]), j = choices.varied(shape[axis]);
  const bool swaps = choices.chance(50);
  const Variable row = program.assign(draw_map(program, slab_of(target.term, axis, i)));
  if (swaps)
    target = write_to(program, target, slab(shape, axis, i), slab_of(target.term, axis, j));
  target = write_to(program, target, slab(shape, axis, j), row.term);
  if (choices.chance(70)) program.read(target);
}

void stack_slabs(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1, .most_rank = 3, .has_elements = true});
  const std::size_t axis = choices.chance(30) ? choices.below(a.rank() + 1) : 0;
  std::vector<Term> slabs;
  for (std::size_t count = choices.between(2, 4); count > 0; --count)
    slabs.push_back(draw_slab(program, a));
  const Sizes opened = with_axis(a.shape(), axis, 1);
  Tensor value = naive::reshape(slabs[0].value(), opened);
  for (std::size_t i = 1; i < slabs.size(); ++i)
    value = concatenate(value, naive::reshape(slabs[i].value(), opened), axis);
  const Variable stacked =
      program.assign({fmt::format("stack({{{}}}, {})", listed(slabs), axis), std::move(value),
                      [=](const Variables& v) {
                        return stack(build_all(slabs, v), static_cast<std::int64_t>(axis));
                      }});
  use_stack(program, stacked, axis);
}

void assemble(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1, .most_rank = 3, .has_elements = true});
  const std::size_t axis = choices.chance(30) ? choices.below(a.rank() + 1) : 0;
  const Sizes shape = with_axis(a.shape(), axis, choices.between(2, 4));
  const DType dtype = a.dtype();
  Variable out =
      program.assign({fmt::format("zeros({}, {})", braced(shape), spelled(dtype)),
                      Tensor(dtype, shape), [=](const Variables&) { return zeros(shape, dtype); }});
  for (const std::size_t place : draw_places(choices, shape[axis]))
    out = write_to(program, out, slab(shape, axis, place), draw_slab(program, a));
  use_stack(program, out, axis);
}

void rewrite_slabs(Composer& program) {
  Choices& choices = program.choices();
  Variable target = program.variable({.kinds = "ifc", .least_rank = 2, .has_elements = true});
  const Sizes shape = target.term.shape();
  const auto axis = static_cast<std::size_t>(std::ranges::min_element(shape) - shape.begin());
  naive::require(shape[axis] <= most_slabs);
  const Variable old = program.assign(draw_map(program, target.term));
  if (!choices.chance(20)) program.drop(old);
  const std::size_t turn = choices.below(shape[axis]);
  const bool reads_new = choices.chance(25);
  for (const std::size_t place : draw_places(choices, shape[axis])) {
    const Term source =
        slab_of(reads_new ? target.term : old.term, axis, (place + turn) % shape[axis]);
    target = write_to(program, target, slab(shape, axis, place), draw_slab(program, source));
  }
  use_stack(program, target, axis);
}

}  // namespace sinter::programs
