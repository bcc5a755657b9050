#include "tests/random/idioms.hpp"

#include <fmt/format.h>

#include <sinter/joining.hpp>
#include <sinter/region.hpp>

namespace sinter::programs {
namespace {

std::int64_t draw_shift(Choices& choices, std::size_t extent) {
  const std::size_t reach = choices.one_of<std::size_t>({1, 1, 1, 2, 5, 2 * extent});
  return static_cast<std::int64_t>(choices.varied(2 * reach + 1)) -
         static_cast<std::int64_t>(reach);
}

Tensor rolled(const Tensor& a, std::int64_t shift, std::size_t axis) {
  const auto extent = static_cast<std::int64_t>(a.shape[axis]);
  const auto back = static_cast<std::size_t>(extent - shift % extent);
  Sizes from;
  return naive::tabulate(a.dtype, a.shape, [&](const Sizes& at) {
    from = at;
    from[axis] = (at[axis] + back) % a.shape[axis];
    return a[from];
  });
}

}  // namespace

Selection box(const Sizes& shape, const Sizes& starts, const Sizes& lengths) {
  Selection selection(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    selection.add_range(starts[axis], lengths[axis]);
  return selection;
}

Selection slab(const Sizes& shape, std::size_t axis, std::size_t place) {
  Selection selection(shape);
  for (std::size_t each = 0; each < shape.size(); ++each) {
    if (each == axis) {
      selection.add_integer(static_cast<std::int64_t>(place));
    } else {
      selection.add_range(0, shape[each]);
    }
  }
  return selection;
}

Term draw_roll(Choices& choices, const Term& a) {
  if (a.rank() == 0) return a;
  if (choices.chance(5)) {
    const std::int64_t shift = draw_shift(choices, a.value().size());
    return {
        fmt::format("roll({}, {})", a.text(), shift),
        naive::reshape(rolled(naive::reshape(a.value(), {a.value().size()}), shift, 0), a.shape()),
        [=](const Variables& v) { return roll(a(v), shift); }};
  }
  Tensor value = a.value();
  Sizes axes(choices.between(1, a.rank()));
  std::vector<std::int64_t> shifts;
  for (std::size_t next = choices.below(a.rank()); std::size_t& axis : axes) {
    axis = next++ % a.rank();
    value = rolled(value, shifts.emplace_back(draw_shift(choices, a.shape()[axis])), axis);
  }
  return {fmt::format("roll({}, {{{}}}, {})", a.text(), fmt::join(shifts, ", "), braced(axes)),
          std::move(value), [=](const Variables& v) { return roll(a(v), shifts, axes); }};
}

Term draw_map(Composer& program, const Term& a) {
  Choices& choices = program.choices();
  if (!choices.chance(60)) return a;
  const Term other =
      choices.chance(35) ? program.fitting(a.dtype(), a.shape()) : draw_number(choices, a.dtype());
  return astype(call(choices.one_of({"add", "multiply"}), a, other), a.dtype());
}

Variable write_to(Composer& program, const Variable& target, const Selection& region,
                  const Term& values, std::optional<std::string_view> function) {
  const bool adds = function == "add", subtracts = function == "subtract";
  const char* spelling = subtracts ? "-=" : "=";
  return program.change(
      target,
      fmt::format("{}.at({}) {} {}", target.term.text(), region.text(), adds ? "+=" : spelling,
                  values.text()),
      naive::write(target.term.value(), region.positions(), values.value(), function),
      [=, number = target.number](Variables& v) {
        if (adds) {
          v[number].at(region.build(v)) += values.operand(v);
        } else if (subtracts) {
          v[number].at(region.build(v)) -= values.operand(v);
        } else {
          v[number].at(region.build(v)) = values.operand(v);
        }
      });
}

}  // namespace sinter::programs
