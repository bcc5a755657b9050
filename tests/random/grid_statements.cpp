// Statements that a simulation on a grid is made of: rolls, stencils, walls and fluxes.
#include "tests/random/idioms.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

// How far a stencil reaches to either side, along each axis.
Sizes draw_margins(Choices& choices, const Sizes& shape) {
  Sizes margins = shape;
  for (std::size_t& margin : margins)
    margin = std::min(choices.one_of<std::size_t>({1, 1, 1, 0, 2}), (margin - 1) / 2);
  return margins;
}

Sizes inside(Sizes shape, const Sizes& margins) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] -= 2 * margins[axis];
  return shape;
}

// A sum over some neighbours of each point that lies inside the margins.
Term neighbours(Composer& program, const Term& a, const Sizes& margins) {
  Choices& choices = program.choices();
  const auto neighbour = [&] {
    Sizes starts = margins;
    for (std::size_t moves = choices.between(1, 2); moves > 0; --moves) {
      const std::size_t axis = choices.below(a.rank());
      starts[axis] = choices.detail(2 * margins[axis] + 1);
    }
    return subscripted(a, box(a.shape(), starts, inside(a.shape(), margins)));
  };
  Term total = neighbour();
  for (std::size_t more = choices.between(1, 3); more > 0; --more)
    total = call(choices.one_of({"add", "subtract"}), total, neighbour());
  return draw_map(program, total);
}

Variable relax(Composer& program, const Variable& target, const Term& source) {
  const Sizes margins = draw_margins(program.choices(), source.shape());
  const Term values = neighbours(program, source, margins);
  return write_to(program, target, box(source.shape(), margins, values.shape()), values,
                  program.choices().chance(30) ? std::optional("add") : std::nullopt);
}

Variable write_wall(Composer& program, const Variable& target) {
  Choices& choices = program.choices();
  const Term& a = target.term;
  const std::size_t axis = choices.below(a.rank()), extent = a.shape()[axis];
  const bool is_far = choices.chance(50);
  const std::size_t width = std::min<std::size_t>(choices.chance(20) ? 2 : 1, extent);
  const bool spares_corners = choices.chance(20);
  const auto layer = [&](std::size_t depth) {
    depth = std::min(depth, extent - width);
    const std::size_t place = is_far ? extent - width - depth : depth;
    if (width == 1 && !spares_corners) return slab(a.shape(), axis, place);
    Sizes starts(a.rank());
    for (std::size_t each = 0; spares_corners && each < a.rank(); ++each)
      starts[each] = a.shape()[each] > 2 ? 1 : 0;
    Sizes lengths = inside(a.shape(), starts);
    starts[axis] = place;
    lengths[axis] = width;
    return box(a.shape(), starts, lengths);
  };
  const Selection wall = layer(0);
  if (choices.chance(35)) return write_to(program, target, wall, draw_number(choices, a.dtype()));
  if (choices.chance(15))
    return write_to(program, target, wall, program.fitting(a.dtype(), wall.positions().shape));
  // From next to it, or from the other side, as on a torus.
  const std::size_t depth = choices.chance(25) ? extent - std::min(2 * width, extent) : width;
  return write_to(program, target, wall, draw_map(program, subscripted(a, layer(depth))));
}

}  // namespace

void rolls(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1, .has_elements = true});
  Term total = draw_roll(choices, draw_map(program, a));
  for (std::size_t more = choices.below(4); more > 0; --more)
    total = call("add", total, draw_roll(choices, choices.chance(20) ? total : a));
  program.assign(total);
}

void rolled_write(Composer& program) {
  Choices& choices = program.choices();
  const Variable target = program.variable(any_grid);
  const Selection region = draw_selection(choices, target.term.shape());
  const Term old = subscripted(target.term, region);
  naive::require(old.value().size() > 0);
  const Term source = choices.chance(50) ? old : program.shaped(old.dtype(), old.shape());
  write_to(program, target, region, draw_roll(choices, draw_map(program, source)));
}

void nested_stencil(Composer& program) {
  Choices& choices = program.choices();
  Term a = program.array(any_grid);
  for (std::size_t depth = choices.between(1, 2); depth > 0; --depth) {
    a = choices.chance(25) ? call("subtract", draw_roll(choices, a), a)
                           : neighbours(program, a, draw_margins(choices, a.shape()));
    const Variable middle = program.assign(a);
    if (depth > 1 && !choices.chance(20)) program.drop(middle);
    a = middle.term;
  }
}

void half_steps(Composer& program) {
  Choices& choices = program.choices();
  Variable a = program.variable(any_grid);
  if (choices.chance(40)) {
    relax(program, a, a.term);
    return;
  }
  Variable b = program.assign(program.shaped(a.term.dtype(), a.term.shape()));
  for (std::size_t halves = choices.between(1, 3); halves > 0; --halves)
    b = std::exchange(a, relax(program, b, a.term));
}

void walls(Composer& program) {
  Choices& choices = program.choices();
  Variable target = program.variable(any_grid);
  if (choices.chance(30)) target = relax(program, target, target.term);
  for (std::size_t count = choices.between(1, 6); count > 0; --count)
    target = write_wall(program, target);
}

void fluxes(Composer& program) {
  Choices& choices = program.choices();
  Variable q = program.variable(any_grid);
  const Sizes shape = q.term.shape();
  const Variable p = program.assign(draw_map(program, program.shaped(q.term.dtype(), shape)));
  if (!choices.chance(30)) program.drop(p);
  for (std::size_t count = choices.between(1, 4); count > 0; --count) {
    const std::size_t axis = choices.below(shape.size());
    Sizes to(shape.size()), from(shape.size()), lengths = shape;
    naive::require(--lengths[axis] > 0);
    (choices.detail(2) == 0 ? to : from)[axis] = 1;
    const Term flux = subscripted(choices.chance(10) ? q.term : p.term, box(shape, from, lengths));
    q = write_to(program, q, box(shape, to, lengths), flux, choices.one_of({"subtract", "add"}));
  }
}

}  // namespace sinter::programs
